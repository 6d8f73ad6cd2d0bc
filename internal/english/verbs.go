// Package english tokenizes English text, inflects the verbs in action names, and converts signal names to phrases.
package english

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

const regularVerbs = `abort accelerate accept acquire activate adjust advance aim alert align announce answer approach arm ascend assemble attach attack
avoid back balance beep boost brake brush calibrate call cancel capture carry center centre change charge chase check circle clamp clean
clear climb classify close coast collect connect continue cool correct count crawl cross cruise dance decelerate decrease defend deliver deploy descend
detach detect disable disarm discard disconnect dispense dive dock dodge drill dump eject empty enable engage enter escape escort evade examine exit
explore extend fasten fetch fill finish fire follow glide grasp greet guide halt hand harvest heat home hover idle increase insert inspect
hammer jump kick land launch lift listen load localise localize lock loiter look lower measure merge monitor move mow navigate notify observe open
orbit pack paint park pass patrol pause pick place play polish pour press proceed process pull punch purge push raise reach recharge record recover reject reboot refill refuel
release relocalize remove repair report rest restart resume retract retreat retry return reverse roll rotate sample screw search seek serve
signal slow sort spray stack stabilize start stay steer store stow strafe survey switch takeoff talk tighten tilt track transfer transport travel
turn twist undock unload unlock vacuum veer verify wait walk wander warn warm wash watch water wave weigh weld wipe work yield`

// doublingVerbs double their last letter before -ed and -ing.
var doublingVerbs = strings.Fields(`clap drop grab grip hop jog map nod patrol plan plug replan scan skip squat step pan stop swap tap transfer travel signal
cancel begin cut dig get hit let put reset run set shut sit spin swim`)

const irregularVerbs = `be:was begin:began bend:bent bring:brought build:built catch:caught choose:chose come:came cut:cut dig:dug do:did draw:drew drive:drove
fall:fell feed:fed find:found flee:fled fly:flew get:got give:gave go:went have:had hear:heard hide:hid hit:hit hold:held keep:kept know:knew
leave:left let:let lose:lost make:made put:put read:read reset:reset rise:rose run:ran say:said see:saw seek:sought send:sent set:set
shoot:shot shut:shut sit:sat sleep:slept slide:slid speak:spoke spin:spun stand:stood sweep:swept swing:swung swim:swam take:took tell:told
throw:threw use:used overtake:overtook wake:woke write:wrote`

var getIrregularPasts = sync.OnceValue(func() map[string]string {
	table := map[string]string{}
	for entry := range strings.FieldsSeq(irregularVerbs) {
		base, past, _ := strings.Cut(entry, ":")
		table[base] = past
	}
	return table
})

// getBaseForms returns a map from each form of a known verb to its base form.
var getBaseForms = sync.OnceValue(func() map[string]string {
	table := map[string]string{"done": "do", "does": "do", "goes": "go", "gone": "go", "seen": "see", "taken": "take", "driven": "drive", "flown": "fly"}
	verbs := slices.Concat(strings.Fields(regularVerbs), doublingVerbs, slices.Sorted(maps.Keys(getIrregularPasts())))
	for _, base := range verbs {
		table[InflectPast(base)], table[InflectGerund(base)], table[base+"s"] = base, base, base
	}
	for _, base := range verbs {
		table[base] = base
	}
	delete(table, "left") // in a log, "left" is a direction
	return table
})

// LookupVerb returns the base form of a lowercase word, if it is a form of a known verb.
func LookupVerb(word string) (base string, ok bool) {
	base, ok = getBaseForms()[word]
	return base, ok
}

func adjustForVowelSuffix(verb string) string {
	switch {
	case slices.Contains(doublingVerbs, verb):
		return verb + verb[len(verb)-1:]
	case len(verb) > 2 && strings.HasSuffix(verb, "e") && !strings.HasSuffix(verb, "ee"):
		return verb[:len(verb)-1]
	}
	return verb
}

// InflectPast converts a phrase that starts with a verb to the past tense: "back up" gives "backed up".
func InflectPast(phrase string) string {
	verb, rest := splitVerb(phrase)
	if past, ok := getIrregularPasts()[verb]; ok {
		return past + rest
	}
	if n := len(verb); n > 1 && verb[n-1] == 'y' && !strings.Contains("aeiou", verb[n-2:n-1]) {
		return verb[:n-1] + "ied" + rest
	}
	return strings.TrimSuffix(adjustForVowelSuffix(verb), "e") + "ed" + rest
}

// InflectGerund converts a phrase that starts with a verb to its -ing form: "back up" gives "backing up".
func InflectGerund(phrase string) string {
	verb, rest := splitVerb(phrase)
	return adjustForVowelSuffix(verb) + "ing" + rest
}

func splitVerb(phrase string) (verb, rest string) {
	verb, _, _ = strings.Cut(phrase, " ")
	return verb, phrase[len(verb):]
}

// FindStem returns a key that is equal for all inflections of a lowercase word. The key need not be a word.
func FindStem(word string) string {
	if base, ok := LookupVerb(word); ok {
		word = base
	} else {
		for _, suffix := range []string{"ing", "ed", "es", "s"} {
			if stem, hasSuffix := strings.CutSuffix(word, suffix); hasSuffix && len(stem) >= 3 && !strings.HasSuffix(word, "ss") {
				word = stem
				break
			}
		}
	}
	if n := len(word); n > 3 && (word[n-1] == 'e' || word[n-1] == word[n-2] && word[n-1] > '9') {
		word = word[:n-1]
	}
	return word
}

var auxiliaryPasts = map[string]string{"is": "was", "am": "was", "are": "were", "has": "had", "have": "had", "can": "could",
	"cannot": "could not", "do": "did", "does": "did", "isn't": "wasn't", "aren't": "weren't", "don't": "didn't", "doesn't": "didn't",
	"can't": "couldn't", "I'm": "I was", "it's": "it was", "there's": "there was"}

// findFiniteVerb returns the index of the finite verb in clause, or -1. base is its base form, or "" for an auxiliary.
func findFiniteVerb(clause []string) (verbIndex int, base string) {
	for i, word := range clause {
		if auxiliaryPasts[word] != "" {
			return i, ""
		}
		if base, ok := LookupVerb(word); ok && i > 0 && (clause[i-1] == "I" && base == word || word == base+"s" && i > 1) {
			return i, base
		}
	}
	return -1, ""
}

// InflectPastClause converts "I see a part" to "I saw a part". A clause with no known verb keeps its words.
func InflectPastClause(clause string) string {
	if quoted, ok := strings.CutSuffix(clause, `" is false`); ok {
		return quoted + `" was false`
	}
	parts := strings.Fields(clause)
	switch verbIndex, base := findFiniteVerb(parts); {
	case base != "":
		parts[verbIndex] = InflectPast(base)
	case verbIndex >= 0:
		parts[verbIndex] = auxiliaryPasts[parts[verbIndex]]
	}
	return strings.Join(parts, " ")
}

var negatedPronouns = map[string]string{"something": "nothing", "someone": "nobody", "somebody": "nobody"}

// NegateClause converts "I see a part" to "I do not see a part".
func NegateClause(clause string) string {
	parts := strings.Fields(clause)
	isCompound := slices.Contains(parts, "and") || slices.Contains(parts, "or")
	switch verbIndex, base := findFiniteVerb(parts); {
	case verbIndex > 1 && parts[verbIndex] == "is" && (parts[0] == "a" || parts[0] == "an") && !isCompound && !slices.Contains(parts, "not"):
		parts[0] = "no"
	case verbIndex > 0 && negatedPronouns[parts[0]] != "" && !isCompound:
		parts[0] = negatedPronouns[parts[0]]
	case verbIndex < 0 || strings.Contains(parts[verbIndex], "'") || parts[verbIndex] == "cannot" || isCompound ||
		slices.ContainsFunc(parts[:verbIndex], func(w string) bool { return strings.HasPrefix(w, "some") || w == "a" || w == "an" || w == "no" }):
		return `"` + clause + `" is false`
	case verbIndex+1 < len(parts) && parts[verbIndex+1] == "not":
		parts = slices.Delete(parts, verbIndex+1, verbIndex+2)
	case (parts[verbIndex] == "have" || parts[verbIndex] == "has") && verbIndex+1 < len(parts) && (parts[verbIndex+1] == "been" || isState(parts[verbIndex+1])):
		parts[verbIndex] += " not"
	case parts[verbIndex] == "have" || base != "" && base == parts[verbIndex]:
		parts[verbIndex] = "do not " + parts[verbIndex]
	case parts[verbIndex] == "has":
		parts[verbIndex] = "does not have"
	case base != "":
		parts[verbIndex] = "does not " + base
	default:
		parts[verbIndex] = strings.Replace(parts[verbIndex]+" not", "can not", "cannot", 1)
	}
	return strings.Join(parts, " ")
}
