# Has Bun fill a clone's node_modules before a source script runs, if a package is missing, as after "git pull".
# Left to itself, Bun fetches nothing once node_modules exists. Before that, it asks whichever registry the .npmrc of
# the current directory names, and that directory is someone else's repository.
for package in dax jsonc-parser string-width valibot yaml
do
  [ -e "$kit/node_modules/$package" ] && continue
  (cd "$kit" && "$runtime" install --no-save --ignore-scripts --silent) </dev/null >&2
  break
done
