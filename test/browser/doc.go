// Package browser tests the dashboard in Chromium, against real servers.
package browser
