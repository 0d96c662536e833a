//! What the paths alone say of a test and a changed file.

use rustc_hash::{FxHashMap, FxHashSet};

/// A word that only one test's path has multiplies that test's score by about this.
const RAREST_WORD: f64 = 4.5;

/// `HTTPLinks.test` has `http`, `link` and `test`.
fn words(text: &str) -> Vec<String> {
    let (letters, mut words) = (text.chars().collect::<Vec<_>>(), vec![String::new()]);
    for (index, letter) in letters.iter().enumerate() {
        let is_lower = |at: usize| letters.get(at).is_some_and(|it| it.is_lowercase());
        if !letter.is_alphanumeric()
            || letter.is_uppercase() && (is_lower(index.wrapping_sub(1)) || is_lower(index + 1))
        {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words.iter_mut().filter(|word| word.len() > 3 && word.ends_with('s')).for_each(|word| _ = word.pop());
    words
}

/// What a file is named for: `cart` for `cart.test.ts`, `test-cart.js`, `Cart/index.tsx` and `cart/__tests__/index.js`.
pub(super) fn subject(path: &str) -> String {
    let of_segment = |segment: &str| {
        let stem = segment.trim_start_matches('.').split('.').next().unwrap_or_default();
        words(stem).into_iter().filter(|word| !matches!(&**word, "test" | "spec" | "index")).collect::<String>()
    };
    path.rsplit('/').map(of_segment).find(|subject| !subject.is_empty()).unwrap_or_default()
}

fn path_words(path: &str) -> FxHashSet<String> {
    words(path.rsplit_once('.').map_or(path, |(stem, _)| stem)).into_iter().collect()
}

pub(super) struct Kinship {
    /// For each word, the changed files whose path has it.
    holders: FxHashMap<String, Vec<usize>>,
    /// From 0 for a word that all tests have, towards 1 for the word of one.
    rarity: FxHashMap<String, f64>,
    changes: usize,
}

impl Kinship {
    pub(super) fn new<'p>(
        tests: impl Iterator<Item = &'p str>,
        changed: impl ExactSizeIterator<Item = &'p str>,
    ) -> Self {
        let (changes, mut holders) = (changed.len(), FxHashMap::<_, Vec<_>>::default());
        for (index, path) in changed.enumerate() {
            path_words(path).into_iter().for_each(|word| holders.entry(word).or_default().push(index));
        }
        let (mut all, mut counts) = (1.0_f64, FxHashMap::<_, f64>::default());
        for path in tests {
            all += 1.0;
            path_words(path).into_iter().for_each(|word| *counts.entry(word).or_insert(1.0) += 1.0);
        }
        let rarity = counts.into_iter().map(|(word, count)| (word, (all / count).log(all))).collect();
        Self { holders, rarity, changes }
    }

    /// At least 1, and more for each rare word that the test's path shares with one changed path. So it is high for a
    /// test beside the file, and for one in a tree that mirrors the source.
    pub(super) fn of(&self, test: &str) -> f64 {
        let mut shared = vec![0.0; self.changes];
        for word in path_words(test) {
            let rarity = self.rarity[&word];
            self.holders.get(&word).into_iter().flatten().for_each(|&change| shared[change] += rarity);
        }
        RAREST_WORD.powf(shared.into_iter().fold(0.0, f64::max))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_for_its_stem_or_else_its_folder() {
        for path in ["httpLink.ts", "a/HTTPLinks.spec.tsx", "test_http_link.js", "http-link/__tests__/index.test.js"] {
            assert_eq!(subject(path), "httplink", "{path}");
        }
    }

    #[test]
    fn a_rare_word_counts_for_more_than_a_common_one() {
        let tests = ["test/shop/tax/rates.js", "test/shop/cart.js", "test/shop/menu.js", "test/mail.js"];
        let kinship = Kinship::new(tests.into_iter(), ["src/shop/tax.js"].into_iter());
        let [rates, cart, menu, mail] = tests.map(|test| kinship.of(test));
        assert!(rates > cart && cart > mail, "{rates} {cart} {mail}");
        assert_eq!((cart, mail), (menu, 1.0));
    }
}
