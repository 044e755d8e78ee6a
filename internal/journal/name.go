package journal

import "strings"

// A workflow is stored under its name with a prefix that no agent's name can have. So its head says what it is, and a
// deploy that gives an agent's name to a workflow cannot run the one on the other's journal.
const workflowPrefix = "workflow:"

// WorkflowName returns the name under which the runs of a workflow are stored.
func WorkflowName(name string) string { return workflowPrefix + name }

// SplitName returns the name by which users know a stored one, and whether it is a workflow's.
func SplitName(stored string) (name string, isWorkflow bool) {
	return strings.CutPrefix(stored, workflowPrefix)
}

// IsWorkflow reports that a stored name is a workflow's.
func IsWorkflow(stored string) bool { return strings.HasPrefix(stored, workflowPrefix) }

// Describe names a definition for a person, as in "the agent support" or "the workflow returns".
func Describe(stored string) string {
	if name, isWorkflow := SplitName(stored); isWorkflow {
		return "the workflow " + name
	}
	return "the agent " + stored
}

// The last error of a workflow that has ended without a result begins with one of these.
const (
	WorkflowFailed    = "failed"
	WorkflowCancelled = "cancelled"
)
