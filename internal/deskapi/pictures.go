package deskapi

// PicturesPath takes a picture's file as the body of a POST, with its use in the query.
const PicturesPath = "/pictures"

// Picture is one that has been uploaded.
type Picture struct {
	// Path is what the host file names it by.
	Path string `json:"path"`
	URL  string `json:"url"`
}
