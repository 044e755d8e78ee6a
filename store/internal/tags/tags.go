// Package tags turns a root's identity and labels into the keys of one index, so that a store finds
// roots by any of them without another index on its heads, which every step writes to.
package tags

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// separator is a control character, which no part of a tag holds. Tags are stored, so their form must not change.
const separator = "\x1f"

// Of returns the tags of a root.
func Of(who store.Identity, labels store.Labels) []string {
	var all []string
	if who != (store.Identity{}) {
		all = append(all, ofIdentity(who))
	}
	if who.User != "" {
		all = append(all, ofUser(who.User))
	}
	all = appendLabels(all, labels)
	if who.Tenant != "" {
		all = append(all, ofTenant(who.Tenant))
	}
	return all
}

// For returns tags that every root has which a filter selects. The first is likely to be the rarest.
// They cover the filter's Labels wholly. Its Tenant and User must also be compared with the head's.
func For(f store.Filter) []string {
	hasTenant := f.Tenant != nil && *f.Tenant != ""
	hasUser := f.User != nil && *f.User != ""
	switch {
	case f.Tenant != nil && f.User != nil && (hasTenant || hasUser):
		return appendLabels([]string{ofIdentity(store.Identity{Tenant: *f.Tenant, User: *f.User})}, f.Labels)
	case hasUser:
		return appendLabels([]string{ofUser(*f.User)}, f.Labels)
	case hasTenant && len(f.Labels) == 0:
		return []string{ofTenant(*f.Tenant)}
	default:
		return appendLabels(nil, f.Labels)
	}
}

func ofIdentity(who store.Identity) string { return "i" + who.Tenant + separator + who.User }
func ofTenant(tenant string) string        { return "t" + tenant }
func ofUser(user string) string            { return "u" + user }

func appendLabels(all []string, labels store.Labels) []string {
	if len(labels) == 0 {
		return all
	}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, "l"+name+separator+labels[name])
	}
	return all
}

// EncodeLabels returns labels as a head's column holds them. Equal labels give equal text, and none give "".
func EncodeLabels(labels store.Labels) string {
	if len(labels) == 0 {
		return ""
	}
	return string(text.Marshal(labels))
}

// DecodeLabels is the reverse of [EncodeLabels].
func DecodeLabels(stored string) (store.Labels, error) {
	if stored == "" {
		return nil, nil
	}
	var labels store.Labels
	err := json.Unmarshal([]byte(stored), &labels)
	return labels, err
}
