package site

import (
	"github.com/pencil-scheduling/pencil/internal/registry"
	"github.com/pencil-scheduling/pencil/internal/server/registryapi"
)

func (s *Site) addRegistry() {
	s.Lister = registry.ListHosts(s.Engine, s.Outbox, s.Log)
	s.Background(s.Lister.Run)
	if s.Registry != nil {
		s.Directory = registry.New(s.Registry, s.Store, s.Listings, s.Now, s.Engine.Sure, s.Log)
		registryapi.Mount(s.Server, s.Registry, s.Directory, s.Store, s.Now, s.Log)
		s.Background(s.Directory.Run)
	}
}
