package store

import (
	"bytes"
	"context"
	"fmt"
)

// AccountKey returns a value that is the same for all names that the database treats as
// equal, and differs for others. It does not depend on whether such a user exists, so
// counting guesses or choosing a decoy by it reveals nothing about that.
//
// Only the database can say which names are equal. In MySQL's default collation, for
// example, "øliver" equals "oliver", which no Unicode normal form would predict.
func (s *Store) AccountKey(ctx context.Context, name string) (string, error) {
	if s.table == nil {
		return name, nil
	}
	key, err := s.table.accountKey(ctx, name)
	if err != nil && s.table.cannotHold(err) { // Such a name equals no stored one.
		return name, nil
	}
	return key, err
}

func (t *Table) accountKey(ctx context.Context, name string) (string, error) {
	var key, padding []byte
	err := t.queryRow(ctx, fmt.Sprintf(t.comparisonKey, t.nameColumn, t.table), name).Scan(&key, &padding)
	for len(padding) > 0 && bytes.HasSuffix(key, padding) {
		key = key[:len(key)-len(padding)]
	}
	return string(key), err
}
