package english

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/internal/words"
)

// unitSuffixes maps the last word of a signal name to the unit's text after a number.
var unitSuffixes = map[string]string{"m": " m", "cm": " cm", "mm": " mm", "km": " km", "s": " s", "sec": " s", "ms": " ms", "deg": "°", "rad": " rad",
	"pct": "%", "percent": "%", "mps": " m/s", "rpm": " rpm", "hz": " Hz", "kg": " kg", "dbm": " dBm", "volts": " V", "amps": " A"}

// unitSuffixesAfterQuantity has the symbols that are units only after their quantity: current_a is in amperes, but motor_a is not.
var unitSuffixesAfterQuantity = map[string]string{"current a": " A", "voltage v": " V", "battery v": " V", "power w": " W", "force n": " N", "torque nm": " N·m",
	"weight g": " g", "mass g": " g", "temp c": " °C", "temperature c": " °C"}

// splitKeepingAcronyms splits name into lowercase words. Acronyms keep their case; in an all-uppercase name, only words of at most 2
// letters or with a digit count as acronyms.
func splitKeepingAcronyms(name string) []string {
	parts, isUpperCase := words.Split(name), name == strings.ToUpper(name)
	for i, part := range parts {
		if part != strings.ToUpper(part) || isUpperCase && len(part) > 2 && !strings.ContainsAny(part, "0123456789") {
			parts[i] = strings.ToLower(part)
		}
	}
	return parts
}

// FormatSignal converts name to a phrase and the unit that it ends in. A field path, such as odom.pose.x, is returned unchanged.
func FormatSignal(name string) (phrase, unit string) {
	if topic, hasDataSuffix := strings.CutSuffix(name, ".data"); hasDataSuffix && !strings.Contains(topic, ".") {
		name = topic // a std_msgs wrapper
	}
	parts := splitKeepingAcronyms(name)
	if strings.ContainsAny(name, "./") || strings.HasSuffix(name, "]") && !strings.Contains(name, " [") || len(parts) == 0 {
		return name, ""
	}
	if strings.Contains(name, "%") {
		unit = "%"
	} else if n := len(parts); n > 1 && unitSuffixesAfterQuantity[strings.ToLower(parts[n-2]+" "+parts[n-1])] != "" {
		parts, unit = parts[:n-1], unitSuffixesAfterQuantity[strings.ToLower(parts[n-2]+" "+parts[n-1])]
	} else if n > 1 && unitSuffixes[strings.ToLower(parts[n-1])] != "" && unitSuffixes[strings.ToLower(parts[n-2])] == "" {
		parts, unit = parts[:n-1], unitSuffixes[strings.ToLower(parts[n-1])]
	}
	return strings.Join(parts, " "), unit
}

var opposites = map[string]string{"on": "off", "off": "on", "open": "closed", "closed": "open", "high": "not high", "up": "not up"}

var stateWords = strings.Fields(`active ahead alive available bad behind busy clean clear close dirty done down empty far free full good hot
left low near nearby ok okay online present ready right safe seen stuck valid visible held lost found broken`)

func isState(word string) bool {
	return opposites[word] != "" || slices.Contains(stateWords, word) || len(word) > 4 && strings.HasSuffix(word, "ed") && !strings.HasSuffix(word, "eed") ||
		len(word) > 5 && strings.HasSuffix(word, "ing") && getBaseForms()[word] != ""
}

// FormatFlag returns the clauses stating that the Boolean signal name is true and that it is false.
func FormatFlag(name string) (truePhrase, falsePhrase string) {
	phrase, _ := FormatSignal(name)
	parts := strings.Fields(phrase)
	if phrase == name && strings.ContainsAny(name, "./[") || len(parts) == 0 || slices.Contains(parts, "no") || slices.Contains(parts, "not") {
		return name + " is true", name + " is false"
	}
	first, last, rest := parts[0], parts[len(parts)-1], strings.Join(parts[1:], " ")
	subject := strings.Join(slices.DeleteFunc(slices.Clone(parts[:len(parts)-1]), func(w string) bool { return w == "is" }), " ")
	switch {
	case first == "has" && rest != "":
		return "I have " + AddArticle(rest), "I have no " + rest
	case rest != "" && slices.Contains([]string{"at", "near", "in", "on"}, first) && !isState(last):
		if first == "at" || first == "near" {
			rest = "the " + rest
		}
		return "I am " + first + " " + rest, "I am not " + first + " " + rest
	case subject == "" && (first == "is" && rest != "" || isState(last) && opposites[last] == ""):
		return "I am " + last, "I am not " + last
	case subject != "" && opposites[last] != "":
		return "the " + subject + " is " + last, "the " + subject + " is " + opposites[last]
	case subject != "" && isState(last):
		return "the " + subject + " is " + last, "the " + subject + " is not " + last
	}
	return phrase + " is on", phrase + " is off"
}

// AddArticle prefixes noun, which must not be empty, with "a" or "an".
func AddArticle(noun string) string {
	if strings.ContainsAny(noun[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}

var directions = strings.Fields("forward forwards backward backwards straight ahead left right up down north south east west")

// FormatAction converts an action label to a verb phrase that follows "I": Slight-Left-Turn gives "make a slight left turn".
func FormatAction(label string) string {
	name, argument, _ := strings.Cut(label, "(")
	parts := words.SplitLower(name)
	if len(parts) == 0 {
		return `choose "` + label + `"`
	}
	objects := ""
	if arguments := words.Split(argument); len(arguments) == 1 && len(arguments[0]) > 2 && arguments[0] == strings.ToLower(arguments[0]) && !strings.ContainsAny(argument, "0123456789") {
		objects = " the " + arguments[0]
		if slices.Contains(directions, arguments[0]) {
			objects = " " + arguments[0]
		}
	} else if arguments != nil {
		objects = " (" + argument
	}
	last := parts[len(parts)-1]
	verb, isVerb := LookupVerb(parts[0])
	switch {
	case len(parts) == 1 && verb == "takeoff":
		return "take off"
	case len(parts) == 1 && (last == "none" || last == "noop" || last == "nothing"), name == "no_op":
		return "do nothing"
	case isVerb && (verb == parts[0] || InflectGerund(verb) == parts[0]) && verb != "be":
		parts[0] = verb
		return strings.Join(parts, " ") + objects
	case slices.Contains([]string{"turn", "stop", "move", "spin", "step"}, last):
		return "make " + AddArticle(strings.Join(parts, " ")) + objects
	case !slices.ContainsFunc(parts, func(w string) bool { return !slices.Contains(directions, w) }):
		return "go " + strings.Join(parts, " ") + objects
	}
	return `choose "` + label + `"`
}
