# The scripts share one scope, and run in this order.
page_scripts = files(
  'web/data.js', 'web/dom.js', 'web/words.js', 'web/state.js', 'web/selection.js',
  'web/actions.js', 'web/narrowing.js', 'web/labels.js', 'web/span.js',
  'web/branches.js', 'web/colours.js', 'web/lane_tree.js', 'web/lane_marks.js',
  'web/range_picker.js', 'web/waits.js', 'web/timeline.js',
  'web/flame_boxes.js', 'web/flame.js', 'web/trees.js',
  'web/tables.js', 'web/call_figures.js', 'web/calls.js', 'web/allocations.js',
  'web/functions.js', 'web/counters.js', 'web/about.js',
  'web/changes.js', 'web/matches.js', 'web/sorting.js', 'web/columns.js', 'web/folds.js',
  'web/foot.js', 'web/nothing.js', 'web/keys.js', 'web/code_listing.js', 'web/code.js',
  'web/history.js', 'web/focus.js',
  'web/answer.js', 'web/main.js')
page_styles = files(
  'web/theme.css', 'web/frame.css', 'web/controls.css', 'web/timeline.css', 'web/views.css',
  'web/cards.css', 'web/span.css', 'web/calls.css',
  'web/labels.css', 'web/answer.css', 'web/code.css', 'web/narrow.css')

foreach name, inputs : {
  'page_markup': files('web/page.html'),
  'page_style': page_styles,
  'page_script': page_scripts,
}
  core_sources += custom_target(name, input: inputs, output: name + '.c', capture: true,
    command: [find_program('../../../tools/embed'), name, '@INPUT@'])
endforeach
