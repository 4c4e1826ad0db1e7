package notify

import (
	"cmp"
	"slices"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/config"
)

// channelOf returns the ID of a route's channel.
func channelOf(settings config.Config, route string) string {
	return cmp.Or(settings.Policy.Route(route).Channel, settings.Slack.Channel)
}

// channels returns the ID of each channel once, the installation's own first.
func (n *Notifier) channels() []string {
	ids := []string{n.settings.Slack.Channel}
	for _, route := range n.settings.Policy.Routes {
		if id := channelOf(n.settings, route.Name); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// channelKey names a channel in a button. The installation's own has the empty key.
func (n *Notifier) channelKey(id string) string {
	if id == n.settings.Slack.Channel {
		return ""
	}
	return v1.Hash(id)
}

// channelWithKey returns the channel that a button names, and the routes that use it.
func (n *Notifier) channelWithKey(key string) (id string, routes []string) {
	for _, route := range n.settings.Policy.Routes {
		if own := channelOf(n.settings, route.Name); n.channelKey(own) == key {
			id, routes = own, append(routes, route.Name)
		}
	}
	if key == "" {
		id = n.settings.Slack.Channel
	}
	return id, routes
}

func (n *Notifier) channelIn(delivery v1.DeliveryStatus, id string) v1.Channel {
	if id == n.settings.Slack.Channel {
		return delivery.Channel
	}
	return delivery.Channels[id]
}

func (n *Notifier) editChannel(delivery *v1.DeliveryStatus, id string, edit func(*v1.Channel)) {
	if id == n.settings.Slack.Channel {
		edit(&delivery.Channel)
		return
	}
	channel := delivery.Channels[id]
	if edit(&channel); delivery.Channels == nil {
		delivery.Channels = map[string]v1.Channel{}
	}
	delivery.Channels[id] = channel
}
