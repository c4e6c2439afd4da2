package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"belfry/internal/importer"
	"belfry/internal/problem"
)

// An interview puts an import's questions to a person at a terminal.
type interview struct {
	in  *bufio.Reader
	out io.Writer
}

var errNoAnswer = errors.New("nothing was stored, because a question was not answered")

func (i interview) ask(format string, args ...any) (string, error) {
	fmt.Fprint(i.out, plain(fmt.Sprintf(format, args...)))
	answer, err := i.in.ReadString('\n')
	if err != nil {
		return "", errNoAnswer
	}
	return strings.TrimSpace(answer), nil
}

// yesOrNo asks until it has one of the two. Enter alone gives the suggested answer, if there is one.
func (i interview) yesOrNo(suggested, format string, args ...any) (bool, error) {
	for {
		answer, err := i.ask(format, args...)
		if err != nil {
			return false, err
		}
		switch strings.ToLower(cmp.Or(answer, suggested)) {
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
	}
}

// settle asks what the file leaves open, and puts the answers in options. The zone comes first, since it may agree with CRON_TZ.
func (i interview) settle(source []byte, options *importer.Options) (*importer.Result, error) {
	for {
		result, err := importer.Read(source, *options)
		problems, _ := errors.AsType[problem.List](err)
		if err == nil {
			problems = result.Questions
		}
		switch {
		case problems.At("timezone") != "":
			if err != nil {
				fmt.Fprintln(i.out, plain(problems.At("timezone")))
			}
			err = i.askZone(options)
		case problems.At("format") != "":
			var system bool
			system, err = i.yesOrNo("", "%s. Is it a user name? [y/n] ", upperFirst(problems.At("format")))
			options.Format = crontabFormat(system)
		case problems.At("cron_tz") != "":
			var followed bool
			followed, err = i.yesOrNo("", "%s. Did this cron follow it? [y/n] ", upperFirst(problems.At("cron_tz")))
			options.CronTZ = cronTZAnswer(followed)
		default:
			return result, err
		}
		if err != nil {
			return nil, err
		}
	}
}

func (i interview) askZone(options *importer.Options) error {
	answer, err := i.ask("Which time zone did it run in? [%s] ", options.SuggestedZone)
	options.Zone = cmp.Or(answer, options.SuggestedZone)
	return err
}

func (i interview) chooseTokens(result *importer.Result) (numbers []int, err error) {
	for _, token := range result.Tokens {
		move, err := i.yesOrNo("y", "Move %s into a secret? [Y/n] ", tokenWords(result, token))
		if err != nil {
			return nil, err
		}
		if move {
			numbers = append(numbers, token.Number)
		}
	}
	return numbers, nil
}

func tokenWords(result *importer.Result, token importer.Token) string {
	words := token.Label() + " in " + result.Flows[token.Flows[0]].Slug
	if others := len(token.Flows) - 1; others > 0 {
		words += " and " + strconv.Itoa(others) + " more"
	}
	return plain(words)
}

func upperFirst(message string) string { return strings.ToUpper(message[:1]) + message[1:] }

func crontabFormat(system bool) importer.Format {
	if system {
		return importer.SystemCrontab
	}
	return importer.UserCrontab
}

func cronTZAnswer(followed bool) string {
	if followed {
		return importer.CronTZFollowed
	}
	return importer.CronTZIgnored
}
