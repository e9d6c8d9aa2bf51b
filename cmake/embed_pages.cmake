# Writes the rules' pages as C initialisers, so that `explain` needs no files at run time.
# usage: cmake -D FOLDER=docs/rules -D OUTPUT=rule_pages.inc -P embed_pages.cmake
file(GLOB pages "${FOLDER}/*.md")
set(text "")
foreach(page IN LISTS pages)
  get_filename_component(name "${page}" NAME_WE)
  file(READ "${page}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND text "{\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}")
