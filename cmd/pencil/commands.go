package main

// commands lists every command, in the order that help shows them. Each is a
// struct of flags in its own file, with a method Run(context.Context) error.
// The context ends on an interrupt.
type commands struct {
	Demo       demoCmd       `cmd:"" help:"Run a sample world of businesses and people."`
	Host       hostCmd       `cmd:"" help:"Set up and manage hosts."`
	Home       homeCmd       `cmd:"" help:"List and remove the homes that an operator keeps for people."`
	Serve      serveCmd      `cmd:"" help:"Serve every host in the database."`
	Me         meCmd         `cmd:"" help:"Run your key app, and connect your assistant."`
	MCP        mcpCmd        `cmd:"" name:"mcp" help:"Relay MCP over stdio, for an assistant."`
	Search     searchCmd     `cmd:"" help:"Find a service in the registries that you chose."`
	Slots      slotsCmd      `cmd:"" help:"List a host's services and free times."`
	Book       bookCmd       `cmd:"" help:"Book a time, with your signature on its exact terms."`
	Bookings   bookingsCmd   `cmd:"" help:"List your bookings."`
	Move       moveCmd       `cmd:"" help:"Move a booking, or answer the host's proposal."`
	Cancel     cancelCmd     `cmd:"" help:"Cancel a booking."`
	Reconfirm  reconfirmCmd  `cmd:"" help:"Tell a host that asks for it that you are still coming."`
	Verify     verifyCmd     `cmd:"" help:"Check a receipt or evidence bundle, and say who agreed to what."`
	Check      checkCmd      `cmd:"" help:"Test any SchCP or USP host against the rules of its protocols."`
	Backup     backupCmd     `cmd:"" help:"Write a consistent copy of a site, also while it runs."`
	Restore    restoreCmd    `cmd:"" help:"Fill an empty site from a backup, on either database."`
	Completion completionCmd `cmd:"" help:"Print a script that completes commands in a shell."`
	Complete   completeCmd   `cmd:"" name:"__complete" hidden:""`
	Version    versionCmd    `cmd:"" help:"Print the version."`
}
