package forecast

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestFormatVersion1RoundTrips(t *testing.T) {
	const original = "testdata/forecast-v1.json"
	saved, err := readForecast(original)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "copy.json")
	if err := forecastFile.Write(t.Context(), path, saved); err != nil {
		t.Fatal(err)
	}
	expected, _ := os.ReadFile(original)
	if actual, _ := os.ReadFile(path); !bytes.Equal(expected, actual) {
		t.Errorf("saving the model again gives %d different bytes, expected the original %d", len(actual), len(expected))
	}
}
