package controller

import (
	"fmt"
	"os"
	"strings"
)

// Callbacks are the user's settings for Ansible's callback plugins.
type Callbacks struct {
	Enabled []string
	// Variable is the environment variable that overrides Enabled in this version of Ansible.
	Variable string
	// ResultFormat is empty unless the user has chosen one.
	ResultFormat string
}

// ReadCallbacks returns the settings that an Ansible of this version would take from the environment and ansible.cfg.
func ReadCallbacks(version Version) (Callbacks, error) {
	config := configFile()
	defaults, err := readDefaults(config)
	if err != nil {
		return Callbacks{}, fmt.Errorf("cannot read %s: %w", config, err)
	}
	// Ansible 2.11 added the first name of this setting, and 2.15 removed the second.
	keys := []string{"callbacks_enabled"}
	if version.Before(2, 11) {
		keys = []string{"callback_whitelist"}
	} else if version.Before(2, 15) {
		keys = append(keys, "callback_whitelist")
	}
	found := Callbacks{Variable: "ANSIBLE_" + strings.ToUpper(keys[0])}
	found.ResultFormat, _ = lookupSetting(defaults, config, "callback_result_format")
	// A variable that is set but empty turns off the callbacks of ansible.cfg.
	if _, isSet := os.LookupEnv(found.Variable); isSet {
		defaults = nil
	}
	list, _ := lookupSetting(defaults, config, keys...)
	for name := range strings.SplitSeq(list, ",") {
		name = strings.Trim(name, " \t\n\"'")
		if name != "" {
			found.Enabled = append(found.Enabled, name)
		}
	}
	return found, nil
}
