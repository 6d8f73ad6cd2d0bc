package ulog

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
)

// The numbers in this file are those of PX4's VehicleStatus, commander_state,
// VehicleCommand and ActionRequest messages, and of its px4_custom_mode.h.

// An enum maps numbers to names. It is a slice so that the tables need no initialization at startup.
type enum []struct {
	value float64
	name  string
}

func (e enum) findName(value float64) string {
	for _, entry := range e {
		if entry.value == value {
			return entry.name
		}
	}
	return ""
}

// formatEnumValue returns the name of value in e or, if it has none, noun followed by the number.
func formatEnumValue(e enum, value float64, noun string) string {
	if name := e.findName(value); name != "" {
		return name
	}
	if runlog.IsMissing(value) {
		return noun
	}
	return noun + " " + runlog.FormatNumber(value)
}

// versionEnums contains the enums that depend on the PX4 version.
type versionEnums struct {
	modes, requestedModes, arming enum
}

func newVersionEnums(fs formatMap, version releaseVersion) versionEnums {
	v := versionEnums{modes: slices.Concat(stableModes, legacyModes), requestedModes: mainStates, arming: armingStates}
	// Vendors use their own release numbers, so a field that was added in v1.14 is the more reliable indicator.
	if status := fs["vehicle_status"]; status != nil && strings.Contains(status.definition, " nav_state_user_intention") {
		v.modes = slices.Concat(stableModes, modesSinceV114)
		v.requestedModes = v.modes
	} else if version.isBefore(1, 8) {
		v.arming = armingStatesBeforeV18
	}
	return v
}

func (v versionEnums) listConstants(typeName, field string) (constants []runlog.Constant) {
	var names enum
	switch {
	case field == "nav_state" || field == "nav_state_user_intention" || field == "nav_state_display":
		names = v.modes
	case typeName == "commander_state" && field == "main_state":
		names = mainStates
	case typeName == "vehicle_status" && field == "arming_state":
		names = v.arming
	case strings.HasPrefix(typeName, "vehicle_command") && field == "command":
		names = commandNames
	case typeName == "vehicle_command_ack" && field == "result":
		names = commandResults
	case typeName == "action_request" && field == "action":
		names = requestNames
	}
	for _, entry := range names {
		constants = append(constants, runlog.Constant{Value: entry.value, Name: entry.name})
	}
	return constants
}

var stableModes = enum{
	{0, "manual"}, {1, "altitude"}, {2, "position"}, {3, "mission"}, {4, "hold"}, {5, "return"},
	{10, "acro"}, {12, "descend"}, {13, "termination"}, {14, "offboard"}, {15, "stabilized"},
	{17, "takeoff"}, {18, "land"}, {19, "follow target"}, {20, "precision land"}, {21, "orbit"}, {22, "vtol takeoff"},
}

var legacyModes = enum{
	{6, "rc recovery"}, {7, "return to ground station"}, {8, "land on engine failure"}, {9, "land on gps failure"}, {16, "rattitude"},
}

var modesSinceV114 = enum{
	{6, "position slow"}, {8, "altitude cruise"},
	{23, "external 1"}, {24, "external 2"}, {25, "external 3"}, {26, "external 4"},
	{27, "external 5"}, {28, "external 6"}, {29, "external 7"}, {30, "external 8"},
}

// mainStates are the modes that the pilot selects, as numbered before v1.14.
var mainStates = enum{
	{0, "manual"}, {1, "altitude"}, {2, "position"}, {3, "mission"}, {4, "hold"}, {5, "return"},
	{6, "acro"}, {7, "offboard"}, {8, "stabilized"}, {9, "rattitude"}, {10, "takeoff"}, {11, "land"},
	{12, "follow target"}, {13, "precision land"}, {14, "orbit"}, {15, "vtol takeoff"},
}

var armingStates = enum{
	{0, "starting"}, {1, "disarmed"}, {2, "armed"}, {3, "disarmed with error"}, {4, "shutting down"}, {5, "restoring in air"},
}

var armingStatesBeforeV18 = enum{
	{0, "starting"}, {1, "disarmed"}, {2, "armed"},
	{3, "armed with error"}, {4, "disarmed with error"}, {5, "shutting down"}, {6, "restoring in air"},
}

var customMainModes = enum{
	{1, "manual"}, {2, "altitude"}, {3, "position"}, {4, "mission"}, {5, "acro"}, {6, "offboard"},
	{7, "stabilized"}, {8, "rattitude"}, {10, "termination"}, {11, "altitude cruise"},
}

var customPositionModes = enum{{1, "orbit"}, {2, "position slow"}}

var customAutoModes = enum{
	{2, "takeoff"}, {3, "hold"}, {4, "mission"}, {5, "return"}, {6, "land"},
	{8, "follow target"}, {9, "precision land"}, {10, "vtol takeoff"},
	{11, "external 1"}, {12, "external 2"}, {13, "external 3"}, {14, "external 4"},
	{15, "external 5"}, {16, "external 6"}, {17, "external 7"}, {18, "external 8"},
}

// findCustomModeName returns the name of a mode as encoded in MAVLink commands, or "".
func findCustomModeName(mainMode, subMode float64) string {
	const position, auto = 3, 4
	switch {
	case mainMode == auto && subMode > 0:
		return customAutoModes.findName(subMode)
	case mainMode == position && subMode > 0:
		return customPositionModes.findName(subMode)
	}
	return customMainModes.findName(mainMode)
}

const (
	commandSetMode     = 176
	commandTerminate   = 185
	commandPause       = 193
	commandArm         = 400
	commandTransition  = 3000
	commandSetNavState = 100001

	requestSetMode = 5

	toMulticopterText = "transition to multicopter"
	toFixedWingText   = "transition to fixed wing"
)

var commandNames = enum{
	{0, "custom command 0"}, {1, "custom command 1"}, {2, "custom command 2"},
	{16, "go to waypoint"}, {17, "loiter"}, {18, "loiter for some turns"}, {19, "loiter for a time"},
	{20, "return to launch"}, {21, "land"}, {22, "take off"}, {23, "precision land"},
	{34, "orbit"}, {35, "fly a figure eight"}, {84, "vtol take off"}, {85, "vtol land"}, {115, "turn to heading"},
	{commandSetMode, "set mode"}, {177, "jump to mission item"}, {178, "change speed"}, {179, "set home"},
	{commandTerminate, "terminate flight"}, {186, "change altitude"}, {187, "set actuator"},
	{189, "start landing sequence"}, {191, "go around"}, {192, "go to position"}, {commandPause, "pause or continue"},
	{195, "point at location"}, {196, "point at next waypoint"}, {197, "cancel region of interest"}, {201, "set region of interest"},
	{203, "trigger camera"}, {204, "configure mount"}, {205, "point mount"}, {206, "set camera trigger distance"},
	{207, "switch geofence"}, {208, "operate parachute"}, {209, "test motor"}, {211, "operate gripper"}, {212, "autotune"},
	{214, "set camera trigger interval"}, {224, "set current mission item"},
	{241, "calibrate"}, {245, "load or save parameters"}, {246, "reboot or shut down"}, {262, "set standard mode"},
	{300, "start mission"}, {310, "test actuator"}, {311, "configure actuator"},
	{commandArm, "arm or disarm"}, {401, "run pre-arm checks"}, {420, "inject failure"},
	{500, "pair receiver"}, {512, "request message"}, {521, "request camera information"},
	{530, "set camera mode"}, {531, "set camera zoom"}, {532, "set camera focus"},
	{1000, "point gimbal"}, {1001, "configure gimbal"},
	{2000, "start taking photos"}, {2003, "switch camera trigger"}, {2500, "start video"}, {2501, "stop video"},
	{2510, "start log streaming"}, {2511, "stop log streaming"}, {2600, "switch high-latency link"},
	{commandTransition, "vtol transition"}, {3001, "request authorization to arm"}, {5300, "set safety switch"},
	{30001, "prepare payload"}, {30002, "deploy payload"}, {42006, "calibrate compass from heading"}, {42600, "operate winch"},
	{43002, "change heading"}, {43003, "set position estimate"}, {43004, "set wind estimate"},
	{100000, "set global origin"}, {commandSetNavState, "set navigation state"},
}

var commandResults = enum{
	{0, "accepted"}, {1, "temporarily rejected"}, {2, "denied"}, {3, "unsupported"}, {4, "failed"}, {5, "in progress"}, {6, "cancelled"},
}

var requestNames = enum{
	{0, "disarm"}, {1, "arm"}, {2, "arm or disarm"}, {3, "release kill switch"}, {4, "kill"},
	{requestSetMode, "set mode"}, {6, toMulticopterText}, {7, toFixedWingText},
}

// isPublishedOnChange reports whether some PX4 version publishes the topic only on updates, so that the last sample remains valid
// during a gap.
func isPublishedOnChange(typeName string) bool {
	switch typeName {
	case "action_request", "actuator_test", "camera_capture", "camera_trigger", "commander_state",
		"distance_sensor_mode_change_request", "event", "geofence_result", "gripper", "home_position",
		"landing_gear", "led_control", "manual_control_switches", "mission", "mission_result",
		"navigator_mission_item", "parameter_update", "position_setpoint_triplet", "safety",
		"sensor_correction", "sensor_selection", "takeoff_status", "test_motor", "tune_control",
		"vehicle_command", "vehicle_command_ack", "vehicle_land_detected", "vehicle_roi":
		return true
	}
	return false
}
