package password

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// A method is a format and an algorithm with its costs: all of a stored hash
// except the salt and the digest.
type method struct {
	format    *format
	algorithm algorithm
}

// name returns m's String without the costs.
func (m method) name() string {
	if m.format.methodName == nil {
		return scheme(m.algorithm)
	}
	return m.format.methodName(m.algorithm)
}

// String returns m in the syntax of Config.Method.
func (m method) String() string {
	text, values := m.name(), m.algorithm.costs()
	for i := range m.algorithm.traits().costNames {
		text += ":" + strconv.FormatInt(values[i], 10)
	}
	return text
}

// covers reports whether m is target, or differs only in having a higher cost.
func (m method) covers(target method) bool {
	return m.format == target.format && m.algorithm.covers(target.algorithm)
}

// check returns an error if the algorithm, limits or the format forbid m's costs.
func (m method) check(limits caps) error {
	if err := m.algorithm.validate(); err != nil {
		return err
	}
	if memory := m.algorithm.memory(); memory > limits.memory {
		return tooCostly("%s needs %d bytes of memory, and the cap is %d", m, memory, limits.memory)
	}
	if err := m.algorithm.checkWork(limits); err != nil || m.format.validate == nil {
		return err
	}
	return m.format.validate(m)
}

// parseCosts returns the checked method of f and a, with one cost from each of
// texts. It is generic so that passing a does not allocate.
func parseCosts[A slowAlgorithm](f *format, a A, limits caps, texts ...string) (method, error) {
	values, err := parseCounts(a.traits().costNames, texts)
	if err != nil {
		return method{}, err
	}
	m := method{f, a.withCosts(values)}
	return m, m.check(limits)
}

func parseCounts(names, texts []string) (values costs, err error) {
	for i, text := range texts {
		if values[i], err = parseCount(names[i], text); err != nil {
			break
		}
	}
	return values, err
}

// pythonInt matches the unsigned ASCII numbers that Python's int accepts.
var pythonInt = regexp.MustCompile(`^[\s\v]*\+?(\d+(?:_\d+)*)[\s\v]*$`)

func parseCount(what, text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 0)
	if err != nil {
		if match := pythonInt.FindStringSubmatch(text); match != nil {
			n, err = strconv.ParseInt(strings.ReplaceAll(match[1], "_", ""), 10, 0)
			if errors.Is(err, strconv.ErrRange) {
				return 0, tooLarge(what)
			}
		}
	}
	if err != nil || n < 1 {
		return 0, malformed("%s is not a positive number", what)
	}
	return n, nil
}
