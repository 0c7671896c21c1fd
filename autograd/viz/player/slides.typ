// The layout of the slides. slides.py supplies the story.
#let story = json(bytes(sys.inputs.story))
#let colour(name) = rgb(story.colours.at(name))
#let (stage-width, stage-height) = story.stage.map(side => side * 1pt)

#set document(title: story.title)
#set page(width: 960pt, height: 540pt, margin: 0pt)
#set text(font: ("Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"), fill: colour("ink"))
#set par(leading: 0.5em, spacing: 12pt)

#let run((words, role)) = if role == "local" {
  text(fill: colour("active"), words)
} else if role == "result" {
  highlight(fill: colour("mixed"), extent: 3pt, radius: 4pt, strong(words))
} else {
  words
}

#let narration(slide, scale) = block(width: stage-width, {
  let (heading, equation, remark) = slide.lines.map(line => line.map(run).join())
  text(17pt * scale, fill: colour("muted"), par(heading))
  text(26pt * scale, par(equation))
  text(17pt * scale, fill: colour(if slide.fault { "fault" } else { "muted" }), par(remark))
})

#for (i, slide) in story.pages.enumerate() {
  page({
    if i == 0 or slide.phase != story.pages.at(i - 1).phase {
      place(hide(heading(slide.phase))) // a bookmark
    }
    block(width: 100%, height: 136pt, inset: (x: 24pt), fill: colour("leaf"), context {
      let fits(scale) = measure(narration(slide, scale)).height <= 120pt
      align(horizon, narration(slide, (1, 0.85, 0.7, 0.55, 0.4).find(scale => scale == 0.4 or fits(scale))))
    })
    place(top + left, dx: 24pt, dy: 144pt, image(bytes(slide.svg), width: stage-width, height: stage-height))
    place(bottom + right, dx: -10pt, dy: -6pt, text(10pt, fill: colour("muted"))[#(i + 1) / #story.pages.len()])
  })
}
