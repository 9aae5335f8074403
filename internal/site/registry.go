package site

import "github.com/pencil-scheduling/pencil/internal/registry"

func (s *Site) addRegistry() {
	s.Lister = registry.ListHosts(s.Engine, s.Outbox, s.Log)
	s.Background(s.Lister.Run)
	if s.Registry != nil {
		s.Directory = registry.Mount(s.Server, s.Registry, s.Store, s.Listings, s.Now, s.Engine.Sure, s.Log)
		s.Background(s.Directory.Run)
	}
}
