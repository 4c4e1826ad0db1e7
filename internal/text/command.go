package text

import "regexp"

var commandAfterColon = regexp.MustCompile(`: ((?:[A-Z_]+=\S+ )?(?:kubectl|helm|flux|argocd|cmctl|clusterctl|velero|tofu|terraform|svcat|unjam) .*)$`)

// CutCommand splits a piece of advice that ends in a colon and a command. Otherwise the command is empty.
func CutCommand(advice string) (words, command string) {
	if at := commandAfterColon.FindStringSubmatchIndex(advice); at != nil {
		return advice[:at[0]+1], advice[at[2]:]
	}
	return advice, ""
}
