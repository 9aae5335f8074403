package keystore

import (
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

// agentFile is not sealed: the agent works while the person's key is locked,
// and can do only what its mandates allow.
type agentFile struct {
	Key      []byte `json:"key"`
	Standing string `json:"standing_mandate,omitzero"`
}

// Agent returns the person's own agent, whose key is made on first use. Its
// Mandate is empty unless a standing mandate is in force for another hour.
func (s *Store) Agent() (agent.Client, error) {
	var file agentFile
	_, err := safefile.ReadJSON(s.path("agent.json"), &file)
	if err == nil && file.Key == nil {
		err = safefile.Update(s.path("agent.json"), func(stored *agentFile) error {
			if stored.Key == nil {
				stored.Key = schcp.NewKey().Export()
			}
			file = *stored
			return nil
		})
	}
	if err != nil {
		return agent.Client{}, err
	}
	client := s.Client
	if client.Key, err = schcp.ParsePrivateKey(file.Key); err != nil {
		return agent.Client{}, err
	}
	mandate, err := schcp.VerifyMandate(file.Standing)
	if err != nil || mandate.Current(s.Now().Add(time.Hour)) != nil {
		return client, nil //nolint:nilerr // Having no mandate is not a failure: the person is asked for one.
	}
	signature, _, err := s.Signature(mandate.Root().Claims.ID)
	if signature.Withdrawal == nil {
		client.Mandate = file.Standing
	}
	return client, err
}

// keepStanding gives a standing mandate to the person's own agent, if it is for that agent.
func (s *Store) keepStanding(signature Signature) error {
	own, err := s.Agent()
	if err != nil || own.Key.Public().Thumbprint() != signature.Agent {
		return err
	}
	return safefile.Update(s.path("agent.json"), func(file *agentFile) error {
		file.Standing = signature.Mandate
		return nil
	})
}
