package ulog_test

import (
	"flag"
	"testing"
)

func TestMain(m *testing.M) {
	// Property tests use a fixed seed unless -rapid.seed overrides it.
	flag.Set("rapid.seed", "1")
	m.Run()
}
