package git

import (
	"context"
	"slices"
)

// Own returns the repository with its own content filters in force, such as one that encrypts.
// Checking out or committing without them would store the wrong bytes, so this is for a
// repository that the user has asked to have changed.
func (r *Repository) Own() *Repository { return &Repository{Root: r.Root, env: environment(nil)} }

// Signed returns the repository with a name to commit under: the user's, or ours if they have none.
func (r *Repository) Signed(ctx context.Context) *Repository {
	if _, err := r.Run(ctx, "config", "user.email"); err == nil {
		return r
	}
	return &Repository{Root: r.Root, env: append(slices.Clone(r.env),
		"GIT_AUTHOR_NAME=Outrigger", "GIT_AUTHOR_EMAIL=outrigger@localhost", "GIT_COMMITTER_NAME=Outrigger", "GIT_COMMITTER_EMAIL=outrigger@localhost")}
}

// In returns another of the repository's work trees.
func (r *Repository) In(root string) *Repository { return &Repository{Root: root, env: r.env} }
