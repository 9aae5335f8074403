package pages

import (
	"cmp"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

const teamPath = "/settings/team"

var roleAbout = map[role.Role]string{
	role.Staff:     "Sees and changes only their own bookings, time off, hours and calendar.",
	role.FrontDesk: "Runs the day for everyone, and changes no settings.",
	role.Manager:   "Also has the settings, numbers, imports and exports, and manages staff and the front desk.",
	role.Owner:     "Has everything, and manages everyone.",
}

// rolesToGive are those that the visitor may give, from the lowest.
func (v *visit) rolesToGive() []role.Role {
	return slices.DeleteFunc(slices.Clone(role.All), func(r role.Role) bool { return !v.User.Role.Manages(r) })
}

func (v *visit) columnName(id string) string {
	if r := v.Host.Resource(id); r != nil {
		return r.Name
	}
	return id + removedMark
}

// columnOptions has the staff before the rooms, and keeps a column that has been removed.
func (v *visit) columnOptions(present string) []web.Option {
	resources := slices.Clone(v.listedResources())
	rank := map[host.ResourceType]int{host.Staff: -1}
	slices.SortStableFunc(resources, func(a, b *host.Resource) int { return cmp.Compare(rank[a.Type], rank[b.Type]) })
	options := web.Options(resources, resourceOption, web.Option{Label: "None"})
	if present != "" && v.Host.Resource(present) == nil {
		options = append(options, web.Option{Value: present, Label: v.columnName(present)})
	}
	return options
}

func (v *visit) positionWords(r role.Role, column, email string) string {
	if column != "" {
		column = "Column: " + v.columnName(column)
	}
	return web.Dotted(r.Label(), column, email)
}

func memberName(m deskapi.Member) string { return cmp.Or(m.Name, "The owner") }

func showTeam(v *visit) error {
	team, err := v.Team(v.Ctx)
	if err != nil {
		return err
	}
	return v.settings(teamPath, "Team", teamPage(v, team))
}

var teamActions = actions{
	"invite": func(v *visit) error {
		return v.invited(v.Invite(v.Ctx, deskapi.NewInvitation{
			Name: v.Line("name"), Email: v.Line("email"), Role: role.Role(v.Form.Get("role")), Column: v.Form.Get("column"),
		}))
	},
	"withdraw": func(v *visit) error {
		_, err := v.WithdrawInvitation(v.Ctx, v.Form.Get("id"), struct{}{})
		return v.done(err, "Withdrawn. Its link no longer works.")
	},
}

// invited shows a new invitation's link, once.
func (v *visit) invited(i deskapi.Invitation, err error) error {
	note := "The link is on its way to " + i.Email + ". You can also give it to them yourself."
	if i.NotMailed != "" {
		note = "Give " + cmp.Or(i.Name, "them") + " this link yourself, since " + i.NotMailed + "."
	}
	if v.Host.Local() {
		note += " Like your desk, it opens on this computer only."
	}
	return v.doneWith(err, teamPath, web.Flash{Tone: web.Good, Text: note + " It works once, and is not shown again.", Secret: i.URL})
}

func showMember(v *visit) error {
	team, err := v.Team(v.Ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(team.Members, func(m deskapi.Member) bool { return m.ID == v.R.PathValue("id") })
	if i < 0 {
		return errNoPage
	}
	return v.settings(teamPath, memberName(team.Members[i]), memberPage(v, team.Members[i]))
}

var memberActions = actions{
	"save": func(v *visit) error {
		change := deskapi.MemberChange{Name: new(v.Line("name")), Role: new(role.Role(v.Form.Get("role"))), Column: new(v.Form.Get("column"))}
		m, err := v.ChangeMember(v.Ctx, v.R.PathValue("id"), change)
		next := teamPath
		if m.ID == v.User.ID && !m.Role.Includes(role.Manager) {
			next = ""
		}
		return v.doneAt(err, next, "Saved. It counts from now.")
	},
	"reset": func(v *visit) error { return v.invited(v.ResetSignIn(v.Ctx, v.R.PathValue("id"), struct{}{})) },
	"remove": func(v *visit) error {
		m, err := v.RemoveMember(v.Ctx, v.R.PathValue("id"), struct{}{})
		if m.ID == v.User.ID {
			return v.doneAt(err, "/sign-in", "You have left the team.")
		}
		return v.doneAt(err, teamPath, memberName(m)+" is removed, and has no access any more.")
	},
}

// showJoin uses nothing up, since mail scanners and chat apps open links by themselves.
func showJoin(v *visit) error {
	invitation, err := v.Accounts.Invitation(v.Ctx, v.R.PathValue("secret"))
	if err != nil {
		return err
	}
	return v.Render("Join the team", joinPage(v, invitation))
}

func join(v *visit) error {
	return v.enter(v.Accounts.Join(v.Ctx, v.R.PathValue("secret"), v.Form.Get("email"), v.Form.Get("password")))
}
