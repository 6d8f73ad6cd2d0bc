package rosdef

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// formatLayout formats each field as name, name{nested}, name[] or name[3], with each constant after an equals sign.
func formatLayout(l *Layout) string {
	var fields []string
	for _, f := range l.Fields {
		text := f.Name + [...]string{Array: fmt.Sprintf("[%d]", f.Length), Sequence: "[]"}[f.Cardinality]
		if f.Layout != nil {
			text += "{" + formatLayout(f.Layout) + "}"
		}
		for _, c := range f.Constants {
			text += fmt.Sprintf("=%v:%s", c.Value, c.Name)
		}
		fields = append(fields, text)
	}
	return strings.Join(fields, " ")
}

func formatPreferredLayout(l *Library, typeName, definition string) string {
	layouts, err := l.FindLayouts(typeName, definition, ROS2)
	if err != nil {
		return "error: " + err.Error()
	}
	return formatLayout(layouts[0])
}

var definitionCases = []struct{ name, typeName, text, expected string }{
	{"comments and defaults", "a/msg/A", "# --- ===\r\nint32 x 5 # y=2\r\nstring s \"a=b#c\"\r\nstring C=\"# d\"\r\n", "x s"},
	{"bounds", "a/A", "string<=5 s\nwstring<=5[<=2] w\nfloat64[3] v [1, 2, 3]", "s w[] v[3]"},
	{"same package", "a/msg/A", "B b\n=====\nMSG: z/B\nint8 no\n=====\nMSG: a/msg/B\nint8 yes", "b{yes}"},
	{"package omitted", "a/A", "B b\n=====\nMSG: z/B\nint8 x", "b{x}"},
	{"built-in nested types", "a/A", "Header h\ngeometry_msgs/msg/Point p", "h{stamp{sec nanosec} frame_id} p{x y z}"},
	{"service", "a/srv/S_Response", "int8 in\n---\nint8 out", "out"},
	{"action", "a/action/Go_FeedbackMessage", "int8 g\n---\nint8 r\n--- # news\nint8 f", "goal_id{uuid[16]} feedback{f}"},
	{"separator in a message", "a/A", "int8 x\n---\nint8 y", "x"},

	{"constants by prefix", "a/A", "int8 STATUS_OK=0\nint8 STATUS_NOT_OK = 6\nint8 MODE_X=0\nint8 status\nint8 drive_mode", "status=0:ok=6:not_ok drive_mode=0:x"},
	{"constants by abbreviation", "a/A", "uint8 NAVIGATION_STATE_RTL=5\nuint8 ARMING_STATE_ON=5\nuint8 nav_state\nuint8 arming_state", "nav_state=5:rtl arming_state=5:on"},
	{"constants of the only candidate field", "a/A", "byte K_LOW=010\nbyte K_HIGH=0x20\nuint8 x\nuint32 line", "x=10:low=32:high line"},
	{"constants of the field with an enum name", "a/A", "uint8 IDLE=0\nuint8 BUSY=1\nuint8 id\nuint8 state", "id state=0:idle=1:busy"},
	{"constants with two candidate fields", "a/A", "uint8 P=0\nuint8 Q=1\nuint8 x\nuint8 y", "x y"},
	{"constants of two sets", "a/A", "uint8 ARROW=0\nuint8 CUBE=1\nuint8 ADD=0\nuint8 type", "type"},
	{"limits are not enum values", "a/A", "uint8 MAX_SPEED=9\nuint8 SPEED_MIN=1\nuint8 QUEUE_LENGTH=4\nuint8 speed", "speed"},

	{"undefined", "a/msg/A", "", "error: no definition of a/msg/A"},
	{"undefined nested type", "a/A", "b/B b", "error: no definition of b/B"},
	{"recursive", "a/A", "B b\n===\nMSG: a/B\nA[] a", "error: a/A contains itself"},
	{"repeated field", "a/A", "int8 x\nstring x", "error: in the definition of a/A, there are two fields named x"},
	{"bad length", "a/A", "int8[99999999999] x", `error: in the definition of a/A, "int8[99999999999] x" is not a field`},
}

func TestFindLayoutsParsesDefinitions(t *testing.T) {
	for _, d := range definitionCases {
		if actual := formatPreferredLayout(NewLibrary(nil), d.typeName, d.text); actual != d.expected {
			t.Errorf("%s: actual %s, expected %s", d.name, actual, d.expected)
		}
	}
}

func TestFindLayoutsRejectsDeepNesting(t *testing.T) {
	text := "T1 t"
	for i := 1; i < 2*MaxDepth; i++ {
		text += fmt.Sprintf("\n===\nMSG: a/T%d\nT%d t", i, i+1)
	}
	if actual := formatPreferredLayout(NewLibrary(nil), "a/T0", text); !strings.Contains(actual, "nested more than") {
		t.Error(actual)
	}
}

func TestFindLayoutsResolvesAllBuiltins(t *testing.T) {
	for entry := range getBuiltinLines() {
		name, variantName, _ := strings.Cut(entry, "@")
		version := ROS2
		if variantName == "ros1" {
			version = ROS1
		}
		if layouts, err := NewLibrary(nil).FindLayouts(name, "", version); len(layouts) != len(listVariants(version)) {
			t.Errorf("%s: %d layouts, %v", entry, len(layouts), err)
		}
	}
	if actual := formatPreferredLayout(NewLibrary(nil), "action_msgs/msg/GoalStatus", ""); !strings.HasSuffix(actual, "=6:aborted") {
		t.Error(actual)
	}
}

func TestFindLayoutsInDirectories(t *testing.T) {
	dir := t.TempDir()
	for path, text := range map[string]string{
		"ws/a/msg/Same.msg": "int8 a", "ws/b/msg/Same.msg": "int8 b", "ws/b/srv/Same.srv": "int8 in\n---\n",
		"flat/Pose.msg": "geometry_msgs/Pose2D pose\nPart part", "flat/Part.msg": "\ufeffint8 x",
	} {
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	library := NewLibrary([]string{filepath.Join(dir, "nonexistent"), filepath.Join(dir, "ws"), filepath.Join(dir, "flat")})
	for typeName, expected := range map[string]string{
		"a/msg/Same": "a", "b/msg/Same": "b", "b/srv/Same_Request": "in", "mine/msg/Pose": "pose{x y theta} part{x}",
	} {
		if actual := formatPreferredLayout(library, typeName, ""); actual != expected {
			t.Errorf("%s: actual %s, expected %s", typeName, actual, expected)
		}
	}
}

func FuzzFindLayouts(f *testing.F) {
	for _, d := range definitionCases {
		f.Add(d.typeName, d.text)
	}
	f.Fuzz(func(t *testing.T, typeName, text string) {
		for _, version := range []Version{ROS1, ROS2} {
			if layouts, err := NewLibrary(nil).FindLayouts(typeName, text, version); (err == nil) != (len(layouts) > 0) {
				t.Errorf("%d layouts and error %v", len(layouts), err)
			}
		}
	})
}
