package notify

import (
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/format"
)

// MaxRecipients is the most that a step may name. Every mail server must take 100.
const MaxRecipients = 100

// ParseRecipients reads addresses with commas, semicolons or line ends between them, each once.
func ParseRecipients(texts ...string) ([]*mail.Address, error) {
	var all []*mail.Address
	for _, text := range texts {
		list := strings.Trim(listSeparators.Replace(text), ", \t")
		if list == "" {
			continue
		}
		addresses, err := mail.ParseAddressList(list)
		if err != nil || slices.ContainsFunc(addresses, isOdd) {
			return nil, errors.New("give addresses such as ann@example.com, with commas between them")
		}
		for _, address := range addresses {
			if !hasAddress(all, address) {
				all = append(all, address)
			}
			if len(all) > MaxRecipients {
				return nil, fmt.Errorf("there are more recipients than the limit of %d; send to each with for_each", MaxRecipients)
			}
		}
	}
	return all, nil
}

// isOdd is true of an address that needs quotes. Without them it would be another, or more than one.
func isOdd(address *mail.Address) bool {
	return strings.Count(address.Address, "@") != 1 || strings.ContainsAny(address.Address, " \t<>()[],;:\\\"")
}

func hasAddress(list []*mail.Address, wanted *mail.Address) bool {
	return slices.ContainsFunc(list, func(address *mail.Address) bool { return strings.EqualFold(address.Address, wanted.Address) })
}

var allowance = regexp.MustCompile(`^(\*|[^@\s<>*]*@[\pL\pN][\pL\pN.-]*)$`)

// cleanAllowed spells a channel's AllowedTo in one way, with a domain as @example.com.
func cleanAllowed(typed string) (string, error) {
	var entries []string
	for entry := range strings.FieldsSeq(strings.ReplaceAll(listSeparators.Replace(strings.ToLower(typed)), ",", " ")) {
		entry = strings.Replace(entry, "*@", "@", 1)
		if entry != "*" && !strings.Contains(entry, "@") {
			entry = "@" + entry
		}
		if !allowance.MatchString(entry) {
			return typed, errors.New("give addresses, domains such as @example.com, or * for anyone")
		}
		entries = append(entries, entry)
	}
	return strings.Join(entries, ", "), nil
}

// CheckRecipients says why a step may not name these recipients, if so. It may always name the channel's own.
func (c Channel) CheckRecipients(to []*mail.Address) error {
	if c.Kind != SMTP {
		return fmt.Errorf("only an email channel takes recipients, and this one is of the kind %s", c.Kind)
	}
	if c.AllowedTo == "" {
		return nil
	}
	own, _ := mail.ParseAddressList(c.To) // it was checked when the channel was saved
	var refused []string
	for _, address := range to {
		if !hasAddress(own, address) && !c.allows(strings.ToLower(address.Address)) {
			refused = append(refused, address.Address)
		}
	}
	if refused != nil {
		return fmt.Errorf("this channel may not send to %s; an admin can allow that under Settings, Channels", format.Joined(refused, "or"))
	}
	return nil
}

func (c Channel) allows(address string) bool {
	mailbox, domain, _ := strings.Cut(address, "@")
	// Some servers pass ann%other.org@example.com on to other.org.
	isRelayed := strings.ContainsAny(mailbox, "%!")
	return slices.ContainsFunc(strings.Split(c.AllowedTo, ", "), func(entry string) bool {
		return entry == "*" || entry == address || entry == "@"+domain && !isRelayed
	})
}
