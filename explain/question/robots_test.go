package question

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A robot is a made-up vocabulary that templates are filled from. Some have names that are also
// everyday words, or that name two things, so that the tagger learns to tell them apart by their neighbours.
type robot struct {
	tasks, places, objects, people, statuses, values, quantities, concepts string
	stepwise                                                               bool
	reader                                                                 *Parser
}

func madeUpRobots() []*robot {
	const statuses = "succeeded failed aborted"
	return []*robot{
		{tasks: "deliver guide mop", places: "pantry Ward_B reception OfficeTwo", objects: "towel sample tray", people: "Noor Pavel", statuses: statuses,
			values: "routine express", quantities: "payload_kg energy", concepts: "the_door_is_open"},
		{tasks: "pick count dock move charge", places: "dock AisleFour bay_7 charger", objects: "pallet crate", people: "Wen Oskar", statuses: "completed cancelled error",
			values: "north south", quantities: "charge items", concepts: "the_lift_is_busy"},
		{tasks: "survey spray transport return_home check", places: "orchard barn home field_3", objects: "seed water", people: "Ada Kofi", statuses: "ok timeout done",
			values: "windy calm", quantities: "altitude wind_speed", concepts: "the_tank_is_empty"},
		{tasks: "weld polish wait record visit fetch", places: "cell_1 store booth", objects: "bracket panel", people: "Mira Jun", statuses: "success failure finished",
			values: "early late", quantities: "torque cost", concepts: "a_worker_is_close"},
		{tasks: "halt turn_left turn_right drive back_up stop", places: "gate ramp", objects: "cone", people: "Lou", statuses: statuses, values: "manual auto",
			quantities: "battery gap motor_temp", concepts: "the_way_is_blocked I_see_a_wall", stepwise: true},
		{tasks: "grasp lift place_part scan charge idle go start", places: "bench bin", objects: "bolt", people: "Sam", statuses: statuses, values: "coarse fine",
			quantities: "force voltage", concepts: "my_gripper_is_full the_belt_is_on", stepwise: true},
		{tasks: "take_off hover land climb abort finish search", places: "pad tower", objects: "probe", people: "Eli", statuses: statuses, values: "gps optical",
			quantities: "height current", concepts: "the_link_is_lost", stepwise: true},
	}
}

func (r *robot) vocabulary() Vocabulary {
	field := func(name string, role query.Role, labels string) query.Field {
		return query.Field{Name: name, Source: name, Role: role, Labels: strings.Fields(labels)}
	}
	past := &query.Schema{Stepwise: r.stepwise, Dated: true, Runs: strings.Fields("1 2 3 4 5 6 7 8 9"), Fields: []query.Field{field("task", query.Task, r.tasks),
		field("source", query.Source, r.places), field("destination", query.Destination, r.places), field("object", query.Object, r.objects),
		field("person", query.Person, r.people), field("status", query.Status, r.statuses), field("setting", query.Other, r.values)}}
	for name := range strings.FieldsSeq(r.quantities) {
		said, _ := english.FormatSignal(name)
		past.Quantities = append(past.Quantities, query.Quantity{Name: said, Source: name})
	}
	v := Vocabulary{Past: past}
	for name := range strings.FieldsSeq(r.concepts) {
		say := strings.ReplaceAll(name, "_", " ")
		v.Concepts = append(v.Concepts, Concept{name, say, english.NegateClause(say)})
	}
	return v
}

var (
	periods = strings.Split("today,yesterday,this morning,last week,this month,in the past 5 days,since Tuesday,in April,on Friday,on 3 May,between 9am and 1pm,"+
		"yesterday afternoon,over the last two weeks,before noon,3 days ago,at weekends", ",")
	moments = strings.Split("at 12.5 s,at t = 40,at step 9,at 14:05,at 9:30 yesterday,20 seconds into the run,two hours ago,at 3 pm", ",")
	runs    = strings.Split("run 3,run 7,episode 12,the last run,the first run,trial 2,run number 5,this run", ",")
)

// fill returns words for a slot, and their tag. Now and then they are words that the robot does not know.
func (r *robot) fill(slot string, form Form, random *rand.Rand) (string, tag) {
	name := func(names string) string {
		if random.IntN(14) == 0 {
			return pick(random, []string{"zorp", "blick", "frum", "wug blick"})
		}
		return strings.Join(words.SplitLower(pick(random, strings.Fields(names))), " ")
	}
	the := pick(random, []string{"the ", "the ", ""})
	object := ""
	if form.Kind != query.KindHistory { // elsewhere an object is part of the action's phrase
		object = pick(random, []string{"", "", "", "", "", " the wug", " the " + pick(random, strings.Fields(r.objects))})
	}
	switch slot {
	case "verb":
		return name(r.tasks) + object, tagTask
	case "ing":
		return english.InflectGerund(name(r.tasks)) + object, tagTask
	case "past":
		return english.InflectPast(name(r.tasks)), tagTask
	case "noun":
		return strings.Replace(name(r.tasks), "deliver", "delivery", 1), tagTask
	case "nouns":
		return strings.Replace(name(r.tasks)+"s", "delivers", "deliveries", 1), tagTask
	case "place":
		return the + name(r.places), tagDestination
	case "object":
		return pick(random, []string{"a ", "the ", ""}) + name(r.objects), tagObject
	case "person":
		return name(r.people), tagPerson
	case "status":
		return name(r.statuses), tagStatus
	case "value":
		return name(r.values), tagValue
	case "field":
		return "setting", tagGroup
	case "quantity":
		return pick(random, strings.Fields(strings.TrimSuffix(r.quantities, "_kg"))), tagQuantity
	case "concept":
		return name(r.concepts), tagValue
	case "number":
		return pick(random, []string{"2", "5", "20", "three", "ten"}), tagCompare
	case "period":
		return pick(random, periods), tagTime
	case "moment":
		return pick(random, moments), tagTime
	case "run":
		return pick(random, runs), tagTime
	case "condition":
		return r.condition(random, name), tagCondition
	}
	panic("no slot " + slot)
}

func (r *robot) condition(random *rand.Rand, name func(string) string) string {
	quantity := name(r.quantities)
	clause := pick(random, []string{name(r.concepts), name(r.concepts), english.NegateClause(name(r.concepts)), "setting is " + name(r.values), "you are in " + name(r.values) + " setting",
		fmt.Sprint(pick(random, []string{"the ", "your ", ""}), quantity, pick(random, []string{" is below ", " drops under ", " > ", " is at least ", " exceeds ", " is not above ", " is ", " is between 1 and "}),
			random.IntN(90), pick(random, []string{"", "", "%", " metres", " or more"})),
		quantity + " < 3 && !wug", "you " + pick(random, []string{"see a", "have no", "don't see a", "are carrying a", "are near the"}) + " " + name(r.objects),
		"the " + name(r.places) + pick(random, []string{" is on", " is off", " isn't full", " is unknown", " gets low"}), "there is a " + name(r.objects), "nobody is near", "it is wug"})
	if random.IntN(4) == 0 {
		return clause + pick(random, []string{" and ", " or "}) + r.condition(random, name)
	}
	return clause
}
