package config

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// nextAddress finds where one address of a list ends. A comma alone does not say, because a password may hold one.
var nextAddress = regexp.MustCompile(`[,;\s]+(https?://)`)

// parseAlertmanagers returns the address of each Alertmanager's alerts API. No error
// quotes the value, which may hold a password.
func parseAlertmanagers(value string) ([]*url.URL, error) {
	var addresses []*url.URL
	for one := range strings.SplitSeq(nextAddress.ReplaceAllString(strings.Trim(value, ",; \n"), "\n$1"), "\n") {
		address, err := url.Parse(one)
		if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" ||
			strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") {
			return nil, errors.New("it is not an address such as http://alertmanager.monitoring:9093. " +
				"In a password, write / as %2F, # as %23, ? as %3F and % as %25")
		}
		// People paste the address of the API, or of a page of the web interface.
		base := strings.TrimRight(address.Path, "/")
		for _, suffix := range []string{"/api/v2/alerts", "/api/v1/alerts", "/api/v2"} {
			base = strings.TrimSuffix(base, suffix)
		}
		address.Path, address.RawPath, address.Fragment = base+"/api/v2/alerts", "", ""
		addresses = append(addresses, address)
	}
	return addresses, nil
}
