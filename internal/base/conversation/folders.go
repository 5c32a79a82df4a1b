package conversation

import "context"

// Folders returns up to n folders in which conversations have run, the latest first.
func (s *Store) Folders(ctx context.Context, n int) (folders []string, err error) {
	rows, err := s.db.QueryContext(ctx, `SELECT DISTINCT folder FROM conversations WHERE folder != '' ORDER BY seen DESC LIMIT ?`, n)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var folder string
		if err := rows.Scan(&folder); err != nil {
			return nil, err
		}
		folders = append(folders, folder)
	}
	return folders, rows.Err()
}
