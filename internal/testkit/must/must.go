// Package must ends a test, or the benchmark, at an error that it does not expect.
package must

import (
	"runtime"
	"testing"
)

// Do panics with err, if there is one.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}

// Get returns value, or panics with err.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}

// OK fails the test at an error. Unlike a panic, that lets the package's other tests go on.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Value is OK for a call with a result: must.Value(os.ReadFile(path))(t).
func Value[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		OK(t, err)
		return value
	}
}

// Try returns the error that run panics with, as Do and Get do.
func Try(run func()) (err error) {
	defer func() {
		switch stopped := recover().(type) {
		case nil:
		case runtime.Error:
			panic(stopped)
		case error:
			err = stopped
		default:
			panic(stopped)
		}
	}()
	run()
	return nil
}
