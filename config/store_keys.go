package config

import doc "github.com/legion-go/legion/config/internal/document"

type locationKeys struct {
	doc.At
	URL    doc.Text `key:"url,secret,short"`
	Schema doc.Text `key:"schema"`
}

func (locationKeys) Descriptions() map[string]string {
	return map[string]string{
		"url":    "sqlite:PATH, postgres://… or memory:. Default sqlite:legion.db.",
		"schema": "The PostgreSQL schema that holds the tables.",
	}
}

type storeKeys struct {
	locationKeys
	Migrate        doc.Bool           `key:"migrate"`
	EncryptionKeys doc.List[doc.Text] `key:"encryption_keys,secret,single" alias:"encryption_key"`
}

func (storeKeys) Descriptions() map[string]string {
	return map[string]string{
		"migrate":         "Whether a start brings the tables up to date. Default true.",
		"encryption_keys": "Keys of 32 bytes in base64 that encrypt what is stored. The first one writes.",
	}
}
