package rosdef

import (
	"fmt"
	"strings"
)

// A definitionMap maps short type names to definition texts.
type definitionMap map[string]string

// splitBundle parses a definition in the form that recorders store: the text of typeName, then the text of each dependency after a
// separator line of equals signs and a heading such as "MSG: std_msgs/Header".
func splitBundle(typeName, bundle string) definitionMap {
	definitions := definitionMap{}
	for i, section := range splitAtSeparators(bundle, "=") {
		name := typeName
		if heading, rest, _ := strings.Cut(strings.TrimSpace(section), "\n"); isHeading(heading) {
			_, name, _ = strings.Cut(heading, ":")
			name, section = ShortenTypeName(strings.TrimSpace(name)), rest
		} else if i > 0 || strings.TrimSpace(section) == "" {
			continue
		}
		definitions.add(name, section)
	}
	return definitions
}

func isHeading(line string) bool {
	kind, _, _ := strings.Cut(line, ":")
	return kind == "MSG" || kind == "SRV" || kind == "ACTION"
}

// splitAtSeparators splits text at the lines that consist of three or more of separatorChar.
func splitAtSeparators(text, separatorChar string) []string {
	var parts []string
	start, offset := 0, 0
	for line := range strings.Lines(text) {
		code, _, _ := strings.Cut(line, "#")
		if separator := strings.TrimSpace(code); len(separator) >= 3 && strings.Trim(separator, separatorChar) == "" {
			parts = append(parts, text[start:offset])
			start = offset + len(line)
		}
		offset += len(line)
	}
	return append(parts, text[start:])
}

// add defines a message or, if "---" lines divide text, all the messages that ROS 2 generates for a service or an action.
func (d definitionMap) add(name, text string) {
	parts := splitAtSeparators(text, "-")
	switch base := getInterfaceName(name); len(parts) {
	case 2:
		d.addService(base, parts[0], parts[1])
	case 3:
		d.addAction(base, parts[0], parts[1], parts[2])
	}
	// A service may have the same name as a message; the message takes precedence.
	if _, defined := d[name]; !defined || len(parts) == 1 {
		d[name] = parts[0]
	}
}

func (d definitionMap) addService(name, request, response string) {
	d[name+"_Request"], d[name+"_Response"] = request, response
	d[name+"_Event"] = fmt.Sprintf("service_msgs/ServiceEventInfo info\n%s_Request[] request\n%[1]s_Response[] response", name)
}

func (d definitionMap) addAction(name, goal, result, feedback string) {
	const goalID = "unique_identifier_msgs/UUID goal_id\n"
	d[name+"_Goal"], d[name+"_Result"], d[name+"_Feedback"] = goal, result, feedback
	d[name+"_FeedbackMessage"] = goalID + name + "_Feedback feedback"
	d.addService(name+"_SendGoal", goalID+name+"_Goal goal", "bool accepted\ntime stamp")
	d.addService(name+"_GetResult", goalID, "int8 status\n"+name+"_Result result")
}

// getInterfaceName returns the service or action from which a type is generated: nav2_msgs/Spin for nav2_msgs/Spin_SendGoal_Event.
func getInterfaceName(name string) string {
	for _, suffix := range []string{"_Event", "_Request", "_Response", "_FeedbackMessage", "_Feedback", "_Goal", "_Result", "_SendGoal", "_GetResult"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}
