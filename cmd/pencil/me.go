package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/pencil-scheduling/pencil/internal/site/me"
)

type meCmd struct {
	Data      string     `help:"Folder for your key and records (default: pencil/me among your settings)." placeholder:"DIR" type:"path"`
	Listen    string     `help:"Loopback address to listen on (default: the folder's last port, at first 7365)." placeholder:"ADDR"`
	PublicURL originFlag `name:"public-url" help:"An origin that you forward here, so that hosts anywhere can count a shared limit." placeholder:"URL"`
}

func (c meCmd) Run(ctx context.Context) (err error) {
	if c.Data == "" {
		if c.Data, err = me.DefaultDir(); err != nil {
			return err
		}
	}
	if address, running := me.Find(ctx, c.Data); running {
		return &me.RunningError{Dir: c.Data, URL: address}
	}
	listener, origin, err := me.Listen(c.Data, c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	own, err := me.Open(ctx, me.Options{Dir: c.Data, URL: origin, PublicURL: c.PublicURL.url, Log: slog.New(slog.NewTextHandler(os.Stderr, nil))})
	if err != nil {
		return err
	}
	defer own.Close()
	next := "to set it up"
	if has, err := own.Owner.HasKey(); err != nil {
		return err
	} else if has {
		next = "and give your passphrase"
	}
	fmt.Printf("Your key app is at %s\nOpen it %s. Leave this running while your assistant works for you.\n", origin, next)
	return own.Serve(ctx, listener)
}
