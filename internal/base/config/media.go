package config

// A Product is what a model makes, if that is not a conversation.
type Product string

// The products.
const (
	Image         Product = "image"
	Video         Product = "video"
	Speech        Product = "speech"
	Transcription Product = "transcription"
)

// Products lists them.
func Products() []Product { return []Product{Image, Video, Speech, Transcription} }

// Media names the model for each product. One that is unset is the first free or local one.
type Media struct {
	Image         string `toml:"image" en:"Image model: provider/model, or a group. Unset, a free or local one is used." zh:"图像模型：服务商/模型，或分组名。不设置则使用免费或本地模型。"`
	Video         string `toml:"video" en:"Video model: A paid one is used only if you name it." zh:"视频模型：付费模型只有在你指定后才会使用。"`
	Speech        string `toml:"speech" en:"Speech model: It reads text aloud." zh:"朗读模型：把文本读出来。"`
	Voice         string `toml:"voice" en:"Voice: One that the speech model has." zh:"音色：朗读模型提供的一种音色。"`
	Transcription string `toml:"transcription" en:"Transcription model: Also for voice input." zh:"转写模型：也用于语音输入。"`
	Vision        string `toml:"vision" en:"Vision model: Describes images to models that read only text. Unset, it is a free or local one; off means none." zh:"视觉模型：为只能读文本的模型描述图像。不设置则使用免费或本地模型；off 表示不使用。"`
}

// Model returns what the user has named for a product.
func (m Media) Model(p Product) string {
	return map[Product]string{Image: m.Image, Video: m.Video, Speech: m.Speech, Transcription: m.Transcription}[p]
}

func defaultMedia() Media { return Media{Voice: "alloy"} }

func (r *reader) checkMedia(m *Media) {
	check := func(key, model string) {
		if model != "" && !ValidModelID(model) {
			r.fail([]string{"media", key}, "must name a model as provider/model, or a group")
		}
	}
	for _, p := range Products() {
		check(string(p), m.Model(p))
	}
	check("vision", m.Vision)
}
