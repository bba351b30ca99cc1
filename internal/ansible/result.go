package ansible

// Result is what a task returns to Ansible.
type Result map[string]any

// Failure is the result of a task that could not do its work.
func Failure(message string) Result {
	return Result{"changed": false, "failed": true, "msg": message}
}
