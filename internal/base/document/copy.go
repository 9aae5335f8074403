package document

import "context"

// Read lists all of a scope's documents of some kinds, expired ones too.
func Read(ctx context.Context, in Scope, kinds ...string) ([]Raw, error) {
	const page = 500
	var all []Raw
	for _, kind := range kinds {
		for after := ""; ; {
			docs, err := in.Documents(ctx, kind, after, page)
			if err != nil {
				return nil, err
			}
			all = append(all, docs...)
			if len(docs) < page {
				break
			}
			after = docs[page-1].Key
		}
	}
	return all, nil
}

// Write puts documents into a scope.
func Write(ctx context.Context, to Scope, docs []Raw) error {
	for _, doc := range docs {
		if err := to.PutDocument(ctx, doc); err != nil {
			return err
		}
	}
	return nil
}

// Clear deletes all of a scope's documents of some kinds.
func Clear(ctx context.Context, in Scope, kinds ...string) error {
	docs, err := Read(ctx, in, kinds...)
	for _, doc := range docs {
		if err := in.DeleteDocument(ctx, doc.Kind, doc.Key); err != nil {
			return err
		}
	}
	return err
}
