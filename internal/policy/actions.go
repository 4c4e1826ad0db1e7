package policy

// ActionNames lists every action that a check can offer.
var ActionNames = []string{
	"unlock", "abandon", "repair", "revert", "mark-failed", "retry", "keep-external", "delete-leftover", "remove-finalizer",
}
