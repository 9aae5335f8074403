package hometest

import (
	"regexp"

	"github.com/pencil-scheduling/pencil/internal/testkit/pushtest"
)

// Subscribe turns notifications on for a phone, as the script of their settings would.
func (p *Person) Subscribe(phone *pushtest.Phone) {
	key := regexp.MustCompile(`data-push="([\w-]+)"`).FindSubmatch(p.Open("/settings").Body)[1]
	p.Open("/settings").Press("Turn on notifications", "subscription", phone.Subscribe(string(key))).Says("Notifications are on")
}
