package parquet_test

import (
	"flag"
	"testing"
)

func TestMain(m *testing.M) {
	// Property tests are deterministic unless -rapid.seed overrides the seed.
	flag.Set("rapid.seed", "1")
	m.Run()
}
