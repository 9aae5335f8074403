package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

func init() {
	scriptCommands["listening"] = awaitListening
	scriptCommands["httpget"] = httpGet
	scriptCommands["expand"] = expandFile
}

// awaitListening is "listening PORT": it waits for a server that the script started.
func awaitListening(ts *testscript.TestScript, _ bool, args []string) {
	testenv.AwaitListener(scriptTest(ts), "127.0.0.1:"+args[0])
}

// httpGet is "httpget URL [HOST]": it prints the status and the body.
func httpGet(ts *testscript.TestScript, _ bool, args []string) {
	address, err := url.Parse(args[0])
	ts.Check(err)
	request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{}, Close: true}
	if len(args) > 1 {
		request.Host = args[1]
	}
	response, err := outbound.Client{Reach: outbound.Local}.Do(request)
	ts.Check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	ts.Check(err)
	_, err = fmt.Fprintf(ts.Stdout(), "%d\n%s", response.StatusCode, body)
	ts.Check(err)
}

// expandFile is "expand FILE": it fills in the file's variables.
func expandFile(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}
