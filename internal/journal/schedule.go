package journal

import "slices"

// ScheduleName is the [store.Head.Name] of every root that holds a schedule. No definition can have it.
const ScheduleName = "legion/schedule"

// HasSchedule reports that a live process has a schedule of this name in its configuration.
// Unless digest is empty, it must be that version.
func (r Roster) HasSchedule(name, digest string) bool {
	return slices.ContainsFunc(r, func(e RosterEntry) bool {
		configured, has := e.Schedules[name]
		return e.Live && has && (digest == "" || digest == configured)
	})
}
