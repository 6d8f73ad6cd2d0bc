package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// generateFile streams to disk, because Linux counts a parent's peak memory toward its child's.
func generateFile(b *testing.B, path string, write func(out *bufio.Writer)) string {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	write(out)
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return path
}

func simulateWorld(b *testing.B, world string, runCount int) (directory string) {
	directory = b.TempDir()
	runDebrief(b, "sim", world, "-o", directory, "--runs", strconv.Itoa(runCount))
	return directory
}

// A logSize describes a generated log of a noisy controller over numeric and Boolean signals.
type logSize struct{ fileCount, stepCount, signalCount, actionCount int }

func (s logSize) String() string {
	return fmt.Sprintf("files=%d,steps=%d,signals=%d,actions=%d", s.fileCount, s.stepCount, s.signalCount, s.actionCount)
}

func (s logSize) generateLogs(b *testing.B) (directory string) {
	directory = b.TempDir()
	random, names := rand.New(rand.NewPCG(1, 1)), make([]string, s.signalCount)
	for i := range names {
		names[i] = fmt.Sprintf("unit_%c%c%c", 'a'+i/676, 'a'+i/26%26, 'a'+i%26)
	}
	x := make([]float64, s.signalCount)
	for f := range s.fileCount {
		generateFile(b, filepath.Join(directory, fmt.Sprintf("run%d.csv", f)), func(out *bufio.Writer) {
			log := runlog.NewWriter(out)
			for step := range s.stepCount / s.fileCount {
				log.SetRun(fmt.Sprint(f, "-", step/1000))
				for i, name := range names {
					x[i] = float64(random.IntN(10_000)) / 1000
					if i%3 == 2 {
						log.Bool(name, x[i] < 7)
					} else {
						log.Number(name, x[i])
					}
				}
				action := 3 + int(x[6]/10*float64(s.actionCount-3))
				switch {
				case random.IntN(50) == 0:
					action = random.IntN(s.actionCount)
				case x[0] < 0.8:
					action = 0
				case x[1] < 2 && x[2] < 7:
					action = 1
				case x[3] > 3 && x[3] < 6.5 && x[5] < 7:
					action = 2
				}
				log.Step(time.Duration(step%1000)*100*time.Millisecond, fmt.Sprint("move_", action))
			}
			if err := log.Flush(); err != nil {
				b.Fatal(err)
			}
		})
	}
	return directory
}

// generateDemonstrations writes runs of 200 steps. Each group of five steps is in random order.
func generateDemonstrations(b *testing.B, runCount int) (path string) {
	random := rand.New(rand.NewPCG(1, 1))
	return generateFile(b, filepath.Join(b.TempDir(), "demos.csv"), func(out *bufio.Writer) {
		fmt.Fprintln(out, "run,action")
		for run := range runCount {
			for stage := range 40 {
				for _, step := range random.Perm(5) {
					fmt.Fprintf(out, "r%d,step_%d\n", run, 5*stage+step)
				}
			}
		}
	})
}

// generateImageRecording writes an MCAP recording of a robot that stops near a wall, with ten steps per uncompressed 1 MB image.
func generateImageRecording(b *testing.B, imageCount int) (path string) {
	const magic, header, schema, channel, message, chunk, dataEnd, footer = "\x89MCAP0\r\n", 1, 3, 4, 5, 6, 15, 2
	pack := func(fields ...any) (data []byte) {
		for _, field := range fields {
			if text, ok := field.(string); ok {
				data = append(binary.LittleEndian.AppendUint32(data, uint32(len(text))), text...)
			} else {
				data, _ = binary.Append(data, binary.LittleEndian, field)
			}
		}
		return data
	}
	packRecord := func(op byte, fields ...any) []byte {
		body := pack(fields...)
		return pack(op, uint64(len(body)), body)
	}
	random, cdr, zero := rand.New(rand.NewPCG(1, 1)), []byte{0, 1, 0, 0}, uint32(0)
	image := pack(cdr, uint64(0), "cam\x00", uint32(1000), uint32(1000), "mono8\x00", uint16(0), uint32(1000), string(slices.Repeat([]byte{128}, 1e6)))
	return generateFile(b, filepath.Join(b.TempDir(), "filmed.mcap"), func(out *bufio.Writer) {
		out.Write(pack([]byte(magic), packRecord(header, "ros2", "")))
		for id, topic := range [][3]string{{"/camera", "sensor_msgs/msg/Image", ""}, {"/robot", "demo/msg/State", "float64 range\nstring action"}} {
			out.Write(packRecord(schema, uint16(id+1), topic[1], "ros2msg", topic[2]))
			out.Write(packRecord(channel, uint16(id), uint16(id+1), topic[0], "cdr", zero))
		}
		for i := range uint64(imageCount) {
			start := (1_700_000_000 + i) * 1e9
			records := packRecord(message, uint16(0), zero, start, start, image)
			for timestamp := start; timestamp < start+1e9; timestamp += 1e8 {
				distance, action := float64(random.IntN(300))/100, "drive\x00"
				if distance < 0.5 {
					action = "stop\x00"
				}
				records = append(records, packRecord(message, uint16(1), zero, timestamp, timestamp, cdr, distance, action)...)
			}
			out.Write(packRecord(chunk, start, start+9e8, uint64(len(records)), zero, "", uint64(len(records)), records))
		}
		out.Write(pack(packRecord(dataEnd, zero), packRecord(footer, uint64(0), uint64(0), zero), []byte(magic)))
	})
}
