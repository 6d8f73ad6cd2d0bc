package english

import (
	"strings"
	"testing"
)

func assertConversions(t *testing.T, convert func(string) string, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if actual := convert(pairs[i]); actual != pairs[i+1] {
			t.Errorf("%q: expected %q, actual %q", pairs[i], pairs[i+1], actual)
		}
	}
}

func TestInflections(t *testing.T) {
	assertConversions(t, InflectPast, "back up", "backed up", "stop", "stopped", "carry it", "carried it", "go left", "went left", "charge", "charged", "stay", "stayed")
	assertConversions(t, InflectGerund, "back up", "backing up", "patrol", "patrolling", "charge", "charging", "flee", "fleeing", "do nothing", "doing nothing")
	assertConversions(t, InflectPastClause, "I see a part", "I saw a part", "the feed is on", "the feed was on", "the wheel turns", "the wheel turned", "all clear", "all clear")
	assertConversions(t, NegateClause, "I see a part", "I do not see a part", "the feed is on", "the feed is not on", "I am not docked", "I am docked",
		"I can reach it", "I cannot reach it", "the tray has room", "the tray does not have room", "something is near", "nothing is near",
		"a person is nearby", "no person is nearby", "I have been tilted", "I have not been tilted", "all clear", `"all clear" is false`)
}

func TestFormatNames(t *testing.T) {
	assertConversions(t, FormatAction, "Slight-Left-Turn", "make a slight left turn", "BACK_UP", "back up", "Charging", "charge", "pick(gear)", "pick the gear",
		"veer(left)", "veer left", "forward", "go forward", "main_engine", `choose "main_engine"`, "noop", "do nothing", "", `choose ""`)
	assertConversions(t, func(name string) string { phrase, unit := FormatSignal(name); return phrase + "|" + unit },
		"SD_front", "SD front|", "personDistance_m", "person distance| m", "Battery (%)", "battery|%", "odom.pose.x", "odom.pose.x|", "US11", "US11|", "current_a", "current| A", "motor_a", "motor a|")
	assertConversions(t, func(name string) string {
		truePhrase, falsePhrase := FormatFlag(name)
		return truePhrase + "|" + falsePhrase
	},
		"feed_on", "the feed is on|the feed is off", "is_docked", "I am docked|I am not docked", "has_item", "I have an item|I have no item",
		"gripper_full", "the gripper is full|the gripper is not full", "estop", "estop is on|estop is off", "is_not_ready", "is_not_ready is true|is_not_ready is false", "at_dock", "I am at the dock|I am not at the dock")
}

func TestFindStemOfInflections(t *testing.T) {
	for _, forms := range [][]string{{"charge", "charging", "charged", "charges"}, {"stop", "stopped", "stopping"}, {"zigzag", "zigzagging"}, {"nudge", "nudged", "nudges"}} {
		for _, form := range forms {
			if FindStem(form) != FindStem(forms[0]) {
				t.Errorf("stem of %s: expected %q, actual %q", form, FindStem(forms[0]), FindStem(form))
			}
		}
	}
}

func TestTokenize(t *testing.T) {
	for text, expected := range map[string]string{
		"Why didn’t u stop?!":                "why|did|not|you|stop",
		"what's Ines's 2nd trip, 9-11am":     "what|is|ines|2nd|trip|,|9|to|11|am",
		"scan.ranges[7] <= -1.5e-3 && !stop": "scan.ranges[7]|<=|-1.5e-3|&&|!|stop",
		"1,200 m on 2026-06-17T14:05":        "1200|m|on|2026-06-17|14:05",
		"Slight-Left-Turn at 2 m/s":          "slight|left|turn|at|2|m/s",
	} {
		var actual []string
		for _, token := range Tokenize(text) {
			actual = append(actual, token.Word)
		}
		if strings.Join(actual, "|") != expected {
			t.Errorf("%s: expected %s, actual %q", text, expected, actual)
		}
	}
}

func TestFindRootAndIsTypo(t *testing.T) {
	for _, relatedWords := range []string{"deliver deliveries delivering delivery", "inspect inspections inspected", "navigate navigation", "fail failures", "succeed successfully", "cancel cancellation"} {
		for word := range strings.FieldsSeq(relatedWords) {
			if first := strings.Fields(relatedWords)[0]; FindRoot(word) != FindRoot(first) {
				t.Errorf("root of %s: expected %q, actual %q", word, FindRoot(first), FindRoot(word))
			}
		}
	}
	if FindRoot("station") == FindRoot("state") || FindRoot("party") == FindRoot("part") {
		t.Error("expected different roots for unrelated words")
	}
	for pair, expected := range map[[2]string]bool{{"cofee", "coffee"}: true, {"distnace", "distance"}: true, {"kitchin", "kitchen"}: true,
		{"cook", "book"}: false, {"lift", "left"}: false, {"hobby", "lobby"}: false, {"rain", "ran"}: false, {"boring", "bring"}: false, {"charger", "charges"}: false} {
		if IsTypo(pair[0], pair[1]) != expected {
			t.Errorf("%v: expected %v, actual %v", pair, expected, !expected)
		}
	}
}
