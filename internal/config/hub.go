package config

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// MemberPrefix and a member's name make its namespace in the hub cluster.
const MemberPrefix = "unjam-member-"

// CheckMemberName refuses a name that cannot be part of a namespace's.
func CheckMemberName(name string) error {
	if validation.IsDNS1123Label(name) != nil || validation.IsDNS1123Label(MemberPrefix+name) != nil {
		return fmt.Errorf("%q cannot name a member of a hub: "+
			"use at most %d lower-case letters, digits and hyphens, such as prod-eu",
			name, validation.DNS1123LabelMaxLength-len(MemberPrefix))
	}
	return nil
}

func (p *parser) checkMember(c Config) {
	if c.HubKubeconfig == "" {
		return
	}
	if c.ClusterName == "" {
		p.fail("CLUSTER_NAME",
			errors.New("it is needed beside UNJAM_HUB_KUBECONFIG: the name that `unjam hub join` was given"))
	} else if err := CheckMemberName(c.ClusterName); err != nil {
		p.fail("CLUSTER_NAME", err)
	}
}

// parseFile refuses a file's content, which may hold a token, in place of its path.
func parseFile(value string) (string, error) {
	if strings.ContainsAny(value, "\n{") {
		return "", errors.New("it must be the path of a file, not its content")
	}
	return value, nil
}
