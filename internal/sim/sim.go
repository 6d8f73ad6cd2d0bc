// Package sim simulates small robots with known controllers. Their logs are the demo's input and the ground truth for tests.
package sim

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/runlog"
)

//go:embed *.yaml
var projectFiles embed.FS

// A World is a simulated robot and its environment.
type World struct {
	Name, Description string
	DefaultRunCount   int
	ExampleQuestions  []string
	simulate          func(log *runlog.Writer, random *rand.Rand, run int)
}

// Worlds lists the built-in robots. The first is the default.
var Worlds = []World{
	{"factory", "a mobile manipulator that inspects parts from a conveyor, assembles them and delivers the result", 12,
		[]string{"When do you inspect the part?", "Why didn't you inspect the part?", "When do you charge?", "What do you do when a person is near?", "Why did you fail?"}, simulateFactory},
	{"delivery", "a robot on a grid that fetches gears from beside a human-only zone", 40,
		[]string{"When do you get the gear?", "When do you move north?", "Why didn't you deliver the gear?"}, simulateDelivery},
	{"cartpole", "a cart that balances a pole while it is nudged", 20,
		[]string{"When do you push right?", "Why did you push left?"}, simulateCartPole},
	{"maze", "a robot that plans its way through the maze that it assumes, which is not always the true one", 120,
		[]string{"What do you assume?", "What could go wrong?", "Why did you fail?"}, simulateMaze},
	{"navigation", "a robot that finds its charger by a camera on the ceiling, while its camera and wheels go wrong", 120,
		[]string{"What do you assume?", "What could go wrong?", "Why did you fail?"}, simulateNavigation},
	{"chair", "a one-armed robot that attaches the front frame of a chair", 40,
		[]string{"How do you attach the front frame?", "Why did you place the left peg before getting the frame?", "Could you have got the right peg first?", "Did you skip anything?"}, simulateChair},
	{"office", "a courier that delivers things and escorts visitors between the rooms of an office for a week", 1,
		[]string{"What did you do on 3 June 2026?", "What was your longest escort?", "How many deliveries went to the lab, per day?", "When did you last charge?"}, simulateOffice},
	{"vacuum", "a vacuum cleaner that is sent to clean a bedroom, and is judged by simulated raters", 126,
		[]string{"When do you wait?", "When do you inspect an ornament?", "How did run 6 look to people?"}, simulateVacuum},
}

func newRunRandom(run int, seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(run))) }

func ListNames() (names []string) {
	for _, w := range Worlds {
		names = append(names, w.Name)
	}
	return names
}

// SimulateRun returns the CSV log of one run. Runs are numbered from 1.
func (w World) SimulateRun(run int, seed uint64) ([]byte, error) {
	var out bytes.Buffer
	log := runlog.NewWriter(&out).SetRun(strconv.Itoa(run))
	w.simulate(log, newRunRandom(run, seed), run)
	err := log.Flush() // Flush also returns the first error of any Step
	return out.Bytes(), err
}

// WriteFiles writes a project file and runCount logs to directory. It changes an existing file only if canOverwrite is true.
func (w World) WriteFiles(ctx context.Context, directory string, runCount int, seed uint64, canOverwrite bool) error {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return fmt.Errorf("cannot create %s: %w; give -o another directory", directory, errors.Unwrap(err))
	}
	projectText, err := projectFiles.ReadFile(w.Name + ".yaml")
	write := func(name string, content []byte) {
		if err == nil {
			err = writeFile(ctx, filepath.Join(directory, name), content, canOverwrite)
		}
	}
	write(project.FileName, projectText)
	if w.Name == "vacuum" { // with the extension .txt, these are not loaded as logs
		write("house.txt", []byte(HouseMap))
		write("simulated-ratings.txt", generateVacuumSurvey(runCount, seed))
	}
	for run := 1; run <= runCount && err == nil; run++ {
		var log []byte
		log, err = w.SimulateRun(run, seed)
		write(fmt.Sprintf("%s-%02d.csv", w.Name, run), log)
	}
	return err
}

func writeFile(ctx context.Context, path string, content []byte, canOverwrite bool) error {
	if existing, err := os.ReadFile(path); err == nil && bytes.Equal(existing, content) {
		return nil
	} else if err == nil && !canOverwrite {
		return fmt.Errorf("%s exists with other content; give -o an empty directory", path)
	}
	return output.WriteBytes(ctx, path, content)
}

// quantize rounds x to a sensor's resolution. Controllers use the quantized value, so the log contains their exact input.
func quantize(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(x*scale) / scale
}

func sampleUniform(random *rand.Rand, low, high float64) float64 {
	return low + (high-low)*random.Float64()
}
