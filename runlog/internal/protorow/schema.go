// Package protorow decodes protobuf messages into columns, using the schema stored in the recording.
package protorow

import (
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/debrief-workbench/debrief/runlog"
)

// A Type is a protobuf message type. It is safe for concurrent use.
type Type struct {
	descriptor protoreflect.MessageDescriptor
}

// Compile finds the named type in an encoded FileDescriptorSet.
func Compile(name string, descriptorSet []byte) (*Type, error) {
	// The protobuf package's errors are not wrapped, because their text deliberately varies between builds.
	invalidSchemaErr := fmt.Errorf("the protobuf schema of %s is missing or damaged", name)
	var set descriptorpb.FileDescriptorSet
	if proto.Unmarshal(descriptorSet, &set) != nil {
		return nil, invalidSchemaErr
	}
	set.File = deduplicateFiles(set.File)
	files, err := protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(&set)
	if err != nil {
		return nil, invalidSchemaErr
	}
	descriptor, _ := files.FindDescriptorByName(protoreflect.FullName(name))
	message, ok := descriptor.(protoreflect.MessageDescriptor)
	if !ok {
		return nil, invalidSchemaErr
	}
	return &Type{message}, nil
}

// deduplicateFiles supports writers that list a file once for each file that imports it.
func deduplicateFiles(files []*descriptorpb.FileDescriptorProto) (unique []*descriptorpb.FileDescriptorProto) {
	seen := map[string]bool{}
	for _, f := range files {
		if !seen[f.GetName()] {
			seen[f.GetName()] = true
			unique = append(unique, f)
		}
	}
	return unique
}

// listEnumConstants returns the values of enum, named without the type prefix of the protobuf style guide: DRIVE_MODE_AUTO in
// DriveMode is "auto".
func listEnumConstants(enum protoreflect.EnumDescriptor) (constants []runlog.Constant) {
	prefix := strings.ToLower(camelCaseBoundary.ReplaceAllString(string(enum.Name()), "${1}_$2")) + "_"
	values := enum.Values()
	for i := range values.Len() {
		if v := values.Get(i); values.ByNumber(v.Number()) == v {
			name := strings.TrimPrefix(strings.ToLower(string(v.Name())), prefix)
			constants = append(constants, runlog.Constant{Value: float64(v.Number()), Name: name})
		}
	}
	return constants
}

var camelCaseBoundary = regexp.MustCompile(`([a-z])([A-Z])`)
