package host_test

import (
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/host"
)

func TestANeedMayNameAType(t *testing.T) {
	const file = `
url: http://localhost
name: Shop
timezone: UTC
policies: {retention: P30D}
resources: [{id: ana, type: staff}, {id: studio, type: room}, {id: ben, type: staff}]
services: [{id: cut, duration: 1h, needs: [NEED]}]
`
	for need, want := range map[string]string{
		"{type: staff}":                   "takes ana ben.",
		"{type: Room}":                    "takes studio.",
		"{type: equipment}":               "there is none",
		"{type: staf}":                    `did you mean "staff"`,
		"{type: staff, any_of: [ana]}":    "either a type or the ids",
		"{type: staff, per_person: true}": "only equipment is counted per person",
	} {
		def, err := host.Parse([]byte(strings.Replace(file, "NEED", need, 1)))
		got := "takes"
		if err != nil {
			got = err.Error()
		} else {
			for _, r := range def.Services[0].Needs[0].AnyOf {
				got += " " + r.ID
			}
		}
		if !strings.Contains(got+".", want) {
			t.Errorf("%s gives %q, want %q", need, got, want)
		}
	}
}
