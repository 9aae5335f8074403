//go:build unix

package me

import "syscall"

// detached keeps a process from the signals that end the assistant's own group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
