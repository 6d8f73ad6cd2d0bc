package question

import (
	"strings"
	"sync"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
)

// A cue is the meaning of some general English phrases, whatever the robot.
type cue string

const (
	polite cue = "polite" // taken out before the question is read

	greatest  cue = "greatest"
	smallest  cue = "smallest"
	longest   cue = "longest"
	shortest  cue = "shortest"
	fastest   cue = "fastest"
	slowest   cue = "slowest"
	farthest  cue = "farthest"
	nearest   cue = "nearest"
	most      cue = "most"
	fewest    cue = "fewest"
	busiest   cue = "busiest"
	quietest  cue = "quietest"
	average   cue = "average"
	median    cue = "median"
	total     cue = "total"
	howMany   cue = "how-many"
	howOften  cue = "how-often"
	howMuch   cue = "how-much"
	whatTime  cue = "what-time"
	where     cue = "where"
	who       cue = "who"
	which     cue = "which"
	listing   cue = "list"
	story     cue = "story"
	share     cue = "share"
	every     cue = "every"
	different cue = "different"
	earliest  cue = "earliest"
	latest    cue = "latest"
	present   cue = "now"

	howLong  cue = "how-long"
	howFar   cue = "how-far"
	howFast  cue = "how-fast"
	duration cue = "duration"
	distance cue = "distance"
	speed    cue = "speed"
	route    cue = "route"
	usedUp   cue = "used-up"
	measure  cue = "unit"

	per      cue = "per"
	periodic cue = "daily"
	not      cue = "not"
	or       cue = "or"
	and      cue = "and"
	compares cue = "compares"
	between  cue = "between"
	orMore   cue = "or-more"
	orLess   cue = "or-less"

	failed     cue = "failed"
	succeeded  cue = "succeeded"
	unfinished cue = "unsuccessful"
	finish     cue = "finish"
	motion     cue = "motion"
	arrival    cue = "arrival"  // idle beside a place
	transfer   cue = "transfer" // idle beside an object or a person
	crossing   cue = "crossing" // idle beside a quantity
	particle   cue = "particle" // idle before a preposition or a name
	aside      cue = "aside"    // idle as a whole, though its words are not

	taskNoun        cue = "task"
	runNoun         cue = "run"
	kindNoun        cue = "kind"
	placeNoun       cue = "place"
	sourceNoun      cue = "source"
	destinationNoun cue = "destination"
	objectNoun      cue = "object"
	personNoun      cue = "person"
	statusNoun      cue = "status"
	calendarNoun    cue = "calendar"
	position        cue = "position"
)

// cues is the knowledge that a reader is born with: each meaning, the part that it plays in a
// question about the past, and the phrases that have it.
var cues = []struct {
	cue     cue
	tag     tag
	phrases string
}{
	{polite, tagNone, `please, kindly, hey, hi, hello, hey there, hi there, hiya, yo, good morning, good afternoon, good evening, thanks, thank you, thanks a lot, cheers,
		sorry, excuse me, sorry to bother you, quick question, quick one, one more thing, one more question, another question, one last thing, last question, question,
		by the way, out of curiosity, out of interest, just curious, just wondering, curious, i am curious, i am just curious, i wonder, i was wondering, i am wondering,
		i was just wondering, wondering, i would like to know, i would love to know, i want to know, i need to know, i would like to understand, i want to understand,
		i do not understand, i do not get, i forget, i forgot, i can not remember, help me understand, can you tell me, could you tell me, would you tell me, will you tell me,
		can you please tell me, could you please tell me, can you tell us, could you tell us, can you say, could you say, tell me, tell us, let me know, can you let me know,
		could you let me know, remind me, can you remind me, could you remind me, do you know, do you happen to know, would you happen to know, do you remember, do you recall,
		can you remember, can you recall, any idea, do you have any idea, any chance you know, may i ask, can i ask, mind telling me, would you mind telling me, can you check,
		could you check, can you work out, can you find out, can you look up, could you look up, can you figure out, for me, for us, for my report, for the report, for the record,
		if you can, if possible, if you do not mind, if you know, if any, if at all, if ever, be honest, to be honest, honestly, on earth, the heck, the hell, in the world,
		um, umm, uh, hmm, hm, er, oh, ah, alright, anyway, actually, really, basically, buddy, mate, friend, dude, lol, i mean, you know what, roughly, approximately, approx,
		roughly speaking, more or less, or so, give or take, ballpark, precisely, according to your logs, according to the logs, according to the log, according to your records,
		in your own words, in plain english, in simple terms, briefly, in short, in brief, in a nutshell, looking back, thinking back, would you say, real quick, just checking,
		can i get, could i get, can i have, could i have, i would like, so far, thus far, i need to find out, i am trying to find out, i am trying to work out, i am trying to figure out, i am trying to understand, i was hoping to find out,
		i am interested in, i would be interested to know, i would be curious to know, i am curious about, i have a question, i have a quick question, i got a question, quick q, one question,
		my boss wants to know, my manager wants to know, the boss wants to know, i have to ask, let me ask, let me ask you, i meant to ask, before i forget, while i have you, when you get a chance,
		when you have a moment, if you do not mind me asking, if you do not mind my asking, if i may, if i may ask, if you could, if you would, if you please, would you mind, do you mind,
		just to check, just to confirm, just to be sure, just so i know, just out of curiosity, help me out, help me out here, be a dear and, good job, nice work, great, cool, awesome,
		listen, look, so um, you know, by any chance, off the top of your head, as far as you know, in your opinion, in your view, do you reckon that, as a matter of interest, fyi, asap,
		sir, pal, champ, little robot, dear robot, robo, morning robot, thanks in advance, many thanks, much appreciated, ta, seriously, literally, frankly, incidentally, perhaps, maybe, to date, up to now, until now, as yet, of all time, all time, at all, on record, in your life, in your lifetime, in your whole life, in your career,
		in your history, in your entire history, in the logs, in your logs, in the log, in your log, from the logs, from your logs, in the past, at any point, at some point,
		at any time, in terms of, since you started, since the beginning, since day one, from start to finish, start to finish`},

	{greatest, tagOperation, `maximum, max, top, highest, greatest, biggest, largest, peak, maximal, heaviest, hottest, at its highest, at its peak, how high, all time high, topmost, uppermost, max out at, peaked, tallest`},
	{smallest, tagOperation, `minimum, lowest, smallest, minimal, lightest, coldest, at its lowest, how low`},
	{longest, tagOperation, `longest, lengthiest, most time consuming`},
	{shortest, tagOperation, `shortest, briefest`},
	{fastest, tagOperation, `fastest, quickest, speediest, most quickly`},
	{slowest, tagOperation, `slowest`},
	{farthest, tagOperation, `farthest, furthest, most distant`},
	{nearest, tagOperation, `nearest, closest`},
	{most, tagOperation, `most, most often, most frequently, most frequent, most common, most commonly, commonest, most popular, mostly, favourite, favorite, most of the time`},
	{fewest, tagOperation, `least, fewest, least often, least frequently, least frequent, least common, least popular, rarest`},
	{busiest, tagOperation, `busiest, most active, most productive, most busy`},
	{quietest, tagOperation, `quietest, least busy, least active`},
	{average, tagOperation, `average, averages, averaged, averaging, avg, ave, mean, usually, usual, typical, typically, normally, normal, generally, in general, tend to, tends to,
		ordinarily, as a rule, commonly, on the whole, customarily, expected, each time, at a time`},
	{median, tagOperation, `median`},
	{total, tagOperation, `total, totals, totalled, totaled, tot, altogether, all together, in all, overall, combined, cumulative, cumulatively, sum, summed, summed up, all told,
		all in all, add up, added up, added together, put together, aggregate, accumulated, collectively, in sum, totalling, totaling, lifetime, net, grand total`},
	{howMany, tagOperation, `how many, number of, num, nr, count, counts, tally, no of, count up, number`},
	{howOften, tagOperation, `how often, how frequently, how many times, number of times, on how many occasions, how many occasions, frequency`},
	{howMuch, tagOperation, `how much, amount of, amount`},
	{whatTime, tagOperation, `when, what time, what times, which time, how long ago, how long since, how long has it been since, how long is it since, how recently, start time,
		time since, how much time has passed since, what point, which point`},
	{where, tagOperation, `where, whereabouts`},
	{who, tagOperation, `who, whom`},
	{which, tagOperation, `what, which`},
	{listing, tagOperation, `list, show, display, enumerate, print, find, pull up, bring up, name, details, detail, let me see, can i see, could i see, i want to see, i would like to see`},
	{story, tagOperation, `summarise, summarize, summary, sum up, recap, describe, overview, rundown, run down, debrief, story, walk me through, talk me through, take me through,
		run me through, tell me about, tell us about, happened, happen, happening, went on, going on, been up to, get up to, got up to, you up to, catch me up, fill me in, brief me,
		how was, report, quick summary, short summary, brief summary, quick recap, short recap, quick rundown, quick overview, brief overview, highlights`},
	{share, tagOperation, `fraction, percentage, percent, per cent, pct, proportion, share, ratio, rate, portion, %`},
	{every, tagOperation, `all, every, always, everything, every single, each and every, every time`},
	{different, tagOperation, `different, distinct, unique`},
	{earliest, tagOperation, `first, earliest, very first, initial, oldest`},
	{latest, tagOperation, `last, latest, most recent, most recently, final, very last, newest`},
	{present, tagTime, `now, right now, currently, current, at the moment, at present, presently, at this moment, at this point, just now, at the end, as of now`},

	{howLong, tagQuantity, `how long, how much time, for how long`},
	{howFar, tagQuantity, `how far, how much ground, how much distance`},
	{howFast, tagQuantity, `how fast, how quickly, how quick`},
	{duration, tagQuantity, `duration, durations, time, runtime, run time, length of time, amount of time, elapsed time, timewise, time wise, length, dur`},
	{distance, tagQuantity, `distance, distances, dist, mileage, ground, distancewise, distance wise, path length, route length`},
	{speed, tagQuantity, `speed, speeds, velocity, pace`},
	{route, tagQuantity, `route, routes, path, paths, which way`},
	{usedUp, tagQuantity, `use, used, uses, using, use up, used up, consume, consumed, consumes, consumption, usage, burn, burned, burnt, drain, drained`},
	{measure, tagCompare, `kg, kgs, kilo, kilos, kilogram, kilograms, g, grams, volts, v, degrees, deg, °, amps, watts, litres, liters, rpm, hz`},

	{per, tagGroup, `per, by, each, for each, for every, in each, on each, to each, broken down by, breakdown by, break down, breakdown of, breakdown, grouped by, split by, /`},
	{periodic, tagGroup, `daily, weekly, monthly, hourly, day by day, week by week`},
	{not, tagNegation, `not, no, never, non, without, except, except for, excluding, exclude, other than, besides, apart from, aside from, not counting, not including, ignoring,
		leaving out, anything but, anywhere but, anyone but, neither, outside, outside of`},
	{or, tagJoin, `or, nor`},
	{and, tagJoin, `and, plus, as well as, &, but`},
	{between, tagCompare, `between, in between`},
	{orMore, tagCompare, `or more, or longer, or above, or higher, or over, or greater, or further, or farther, +`},
	{orLess, tagCompare, `or less, or fewer, or shorter, or below, or lower, or under`},

	{failed, tagStatus, `fail, fails, failed, failing, failure, failures, go wrong, goes wrong, went wrong, gone wrong, mess up, messed up, screw up, screwed up, botch, botched, flop, flopped, fall through, fell through, go bad, went bad, end badly, ended badly, mess ups, mishap, mishaps,
		go badly, went badly`},
	{succeeded, tagStatus, `succeed, succeeds, succeeded, succeeding, success, successes, successful, successfully, go well, went well, gone well, went fine, go fine, went ok, go ok,
		went okay, go okay, work out, worked out, go smoothly, went smoothly, go right, went right, end well, ended well, turn out well, turned out well, without a hitch, without a problem, without problems, without issue`},
	{unfinished, tagStatus, `unsuccessful, unsuccessfully, unfinished, incomplete, uncompleted`},
	{finish, tagStatus, `finish, finishes, finished, finishing, complete, completes, completed, completing, completion, accomplish, accomplished`},
	{motion, tagNone, `go, goes, going, went, gone, travel, travels, travelled, traveled, travelling, traveling, drive, drives, drove, driven, driving, move, moves, moved, moving,
		fly, flies, flew, flown, flying, walk, walked, walking, roll, rolled, navigate, navigated, navigating, ride, rode, sail, sailed, swim, swam, roam, roamed`},
	{arrival, tagNone, `return, returned, returning, enter, entered, exit, exited, make it, made it, send, sent, dispatched, called, summoned, routed, directed, turn up, turned up, show up, showed up, pop over, popped over, swing by, swung by, drop by, dropped by, call at, called at, visit, visits, visited, visiting, head, headed, heading, come, came, coming, arrive, arrived, arriving, arrives, arrival, arrivals, reach, reached, reaches, reaching,
		leave, leaves, leaving, left, depart, departed, departing, departures, set off, set out, end up, ended up, stop by, stopped by, stop at, stopped at`},
	{transfer, tagTask, `bring, brings, brought, bringing, carry, carries, carried, carrying, deliver, delivers, delivered, delivering, delivery, deliveries, fetch, fetched, fetches,
		fetching, transport, transported, transporting, haul, hauled, hauling, drop off, dropped off, dropping off, pick up, picked up, picking up, escort, escorts, escorted,
		escorting, guide, guided, guiding, accompany, accompanied, accompanying, lead, led, help, helped, helping, assist, assisted, serve, served, serving, ferry, ferried,
		collect, collected, receive, received, receives, meet, met, gave, given, hand over, handed over, ask for, asked for, ordered, requested`},
	{crossing, tagNone, `drop, drops, dropped, fall, falls, fell, fallen, rise, rises, rose, risen, climb, climbed, dip, dipped, sink, sank, hit, see, saw, seen, stay, stayed,
		remaining, long, follow, followed, clock, clocked, measured, measure, register, registered, level, levels, reading, readings, read`},
	{particle, tagNone, `up, down, back, out, off, away, still, straight, all the way`},
	{aside, tagNone, `turn out, turned out, came back, rack up, racked up, knock out, knocked out, clock up, clocked up, on the road, on the move, take place, took place,
		taken place, carry out, carried out, carrying out, get through, got through, get done, got done, kept you busy, in one go, out and about, up and running, out of,
		to or from, from or to, to and from, wrap up, wrapped up, knock off, knocked off, polish off, polished off, pull off, pulled off, squeeze in, squeezed in, fit in, notch up, notched up, chalk up, chalked up,
		tick off, ticked off, crank out, cranked out, bang out, churn through, work through, worked through, power through, tasked with, eat up, eats up, ate up, take up, takes up, took up,
		taken up, chew up, soak up, amount to, amounts to, clock in at, stand at, sit at, wind up, wound up, go by, went by, kick off, kicked off, start off, started off, start out, started out,
		set out on, embark on, embarked on, go out on, went out on, sent out on, sent on, get round to, get around to, got around to, on file, on the clock, on the books, in action, as well, at work,
		in the end, at the end of the day, one way, door to door, end to end, under your belt, to your name, personal best, on the way to, on the way, on your way, on the job, on the go, what about, how about, put in, on duty, in service, ended up being, deal with, dealt with, take care of, took care of`},

	{taskNoun, tagNone, `task, tasks, trip, trips, job, jobs, errand, errands, journey, journeys, assignment, assignments, action, actions, activity, activities, operation, operations,
		order, orders, request, requests, attempt, attempts, chore, chores, leg, legs, rides, outing, outings, ones, entry, entries, occasion, occasions, instance, instances,
		stretch, stretches, spell, spells, stint, cycle, cycles, round, rounds, times, thing, things, duties, deployment, deployments, tour, tours, hop, hops, movement, movements,
		navigation, navigations, traversal, traversals, event, events, case, cases, piece of work, pieces of work, bout, bouts, period, periods, workload, goal, goals, record, records`},
	{runNoun, tagNone, `run, runs, episode, episodes, trial, trials, flight, flights, mission, missions, session, sessions, sortie, sorties, rollout, rollouts, recording, dive, dives`},
	{kindNoun, tagGroup, `type, types, kind, kinds, sort, sorts, category, categories, task type, task types, job type, job types, type of task, types of task, types of tasks,
		kind of task, kinds of task, kinds of tasks, sort of task, type of job, kind of job, kinds of jobs, types of jobs`},
	{placeNoun, tagGroup, `place, places, room, rooms, location, locations, spot, spots, area, areas, site, sites, waypoint, waypoints, somewhere, anywhere`},
	{sourceNoun, tagGroup, `source, sources, origin, origins, starting point, starting points, start location, starting location, starting place, start point`},
	{destinationNoun, tagGroup, `destination, destinations, dest, end point`},
	{objectNoun, tagGroup, `object, objects, item, items, goods, cargo`},
	{personNoun, tagGroup, `person, persons, people, visitor, visitors, guest, guests, someone, somebody, anyone, anybody, user, users, customer, customers, folks`},
	{statusNoun, tagGroup, `status, statuses, outcome, outcomes, result, results`},
	{calendarNoun, tagGroup, `day, days, date, dates, week, weeks, month, months, weekday, day of the week, day of week, days of the week, hour of the day, hour of day, time of day`},
	{position, tagOperation, `position, coordinates, pose`},
}

// A comparison is the meaning of a phrase such as "longer than".
type comparison struct {
	operator  string
	dimension query.Dimension // what it is about if nothing else says
	phrases   string
}

var comparisons = []comparison{
	{">", 0, `>, above, over, more than, greater than, higher than, bigger than, larger than, heavier than, exceed, exceeds, exceeded, exceeding, in excess of, beyond, upwards of`},
	{"<", 0, `<, below, under, less than, lower than, smaller than, fewer than, lighter than, beneath`},
	{">=", 0, `>=, at least, no less than, no fewer than`},
	{"<=", 0, `<=, at most, no more than, up to, within`},
	{"==", 0, `=, ==, exactly, equal, equals, equal to`},
	{"!=", 0, `!=`},
	{">", query.Duration, `longer than`},
	{"<", query.Duration, `shorter than, quicker than`},
	{">", query.Distance, `farther than, further than`},
	{">", query.Speed, `faster than`},
	{"<", query.Speed, `slower than`},
}

// Words that hold a sentence together and say nothing by themselves, in any kind of question.
const functionWords = `a an the this that these those you your yours yourself it its itself i me my we our us they them their robot robots bot machine
	is are am was were be been being do does did doing done have has had having to of for in on at with there then so just even ever also
	exactly specifically ok okay , about any some either stuff`

// Words that add nothing to a question about behaviour or health, even beside the name of an action. In one about the past they could.
const lightWords = `again well actual altogether as based basis behind bit case certain come comes exact general get gets getting got here kind like main mainly might much one
	overall own particular possibly precise quite rather real reason reasons say sort specific such sure tell thing things think usual very way whole once suddenly sudden
	consider considering keep keeps keeping continue continuing continued proceed sit sitting stand standing bother feel try trying attempt elect resort opt switch decide
	decided deciding choose chose chosen choosing want wanted need needed needs going all looking look looks seem seems seemed appear appears noticed notice guess suppose
	apparently simply merely exactly still already yet point moment situation circumstances occasion action behaviour behavior step able allowed supposed meant`

// A lexicon is the general phrases, for look-up.
type lexicon struct {
	cues            map[string]cue
	tags            map[cue]tag
	comparisons     map[string]comparison
	function, light map[string]bool
	// words are all those that the phrases are made of.
	words map[string]bool
}

const longestPhrase = 8 // words

var general = sync.OnceValue(func() *lexicon {
	l := &lexicon{map[string]cue{}, map[cue]tag{compares: tagCompare}, map[string]comparison{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	add := func(phrase string, c cue) string {
		phrase = strings.TrimSpace(phrase)
		l.cues[phrase] = c
		for word := range strings.FieldsSeq(phrase) {
			l.words[word] = true
		}
		return phrase
	}
	for _, row := range cues {
		l.tags[row.cue] = row.tag
		for phrase := range strings.SplitSeq(row.phrases, ",") {
			add(phrase, row.cue)
		}
	}
	for _, c := range comparisons {
		for phrase := range strings.SplitSeq(c.phrases, ",") {
			l.comparisons[add(phrase, compares)] = c
		}
	}
	for spelling := range query.Units {
		add(spelling, measure)
	}
	for word := range strings.FieldsSeq(functionWords) {
		l.function[word], l.words[word] = true, true
	}
	for word := range strings.FieldsSeq(lightWords) {
		l.light[word] = true
	}
	for _, word := range english.ListNumberWords() {
		l.words[word] = true
	}
	return l
})
