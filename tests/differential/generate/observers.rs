//! The test files of a program. Each loads some modules and observes a value or two.

use super::language::GLOBAL_READS;
use super::links::{Format, Module};
use super::{Generator, Theme};
use crate::program::{EXPECTED, Line};

/// What a test sees of a load that it makes itself. `@` is the specifier.
const LOAD_OBSERVATIONS: [&str; 3] = [
    "await import('@').then(() => 'loaded', (error) => error.name)",
    "await (globalThis.mode = %n, import('@')).then(() => 'loaded', (error) => error.name)",
    "await (async (seen) => { console.warn = (n) => seen.push(n); await import('@'); return seen; })([])",
];

impl Generator {
    pub(super) fn write_tests(&mut self, plugins: &[usize]) {
        let helper = match self.theme {
            Theme::Processes => Some(self.write_process()),
            Theme::Folders => Some(self.write_folder()),
            _ => None,
        };
        for index in 0..self.rng.usize(4..7) {
            self.open(Module::new(&format!("t{index}.test"), Format::Esm, false));
            let runner =
                if self.theme == Theme::Mocks { "{ test, vi } from 'vitest'" } else { "{ test } from 'node:test'" };
            self.append([Line::new("import assert from 'node:assert';"), Line::new(format!("import {runner};"))]);
            if self.theme == Theme::Mocks && self.chance(50) {
                self.mock();
            }
            if self.theme == Theme::Failures && self.chance(40) {
                let (template, loaded) = (self.pick(&LOAD_OBSERVATIONS), self.any_specifier());
                let value = self.fill(template, &loaded);
                self.test("", &value);
                continue;
            }
            self.write_loads(plugins);
            match &helper {
                Some((module, call)) if self.chance(50) => {
                    let name = self.import(*module, "helper");
                    let value = self.fill(call, &name);
                    self.test("", &value);
                }
                _ => (0..self.rng.usize(1..3)).for_each(|_| self.write_observation()),
            }
        }
    }

    fn write_loads(&mut self, plugins: &[usize]) {
        for _ in 0..self.rng.usize(..3) {
            let loaded = self.rng.usize(..self.main_modules);
            self.load(loaded);
        }
        for &plugin in plugins {
            if self.chance(75) {
                self.load(plugin);
            }
        }
    }

    fn any_specifier(&mut self) -> String {
        let module = self.rng.usize(..self.main_modules);
        self.specifier(module)
    }

    /// The factory has fakes for about half of the module's numbers and functions, and nothing else. A later module is loaded too.
    fn mock(&mut self) {
        let module = self.rng.usize(..self.main_modules - 1);
        let mut fakes = String::new();
        for symbol in self.symbols.iter().filter(|symbol| symbol.module == module) {
            match (symbol.kind.name, self.rng.u8(..18)) {
                ("number", digit @ ..10) => fakes += &format!(" {}: {digit},", symbol.name),
                ("function", digit @ ..10) => fakes += &format!(" {}: () => {digit},", symbol.name),
                _ => {}
            }
        }
        self.append([Line::new(format!("vi.mock('{}', () => ({{{fakes} }}));", self.specifier(module)))]);
        let user = self.rng.usize(module + 1..self.main_modules);
        self.load(user);
    }

    fn write_observation(&mut self) {
        let before = match self.rng.u8(..12) {
            0 => self.fill("%w; ", ""),
            1 => format!("{}; ", self.registration()),
            2 => format!("await import('{}'); ", self.any_specifier()),
            3 => format!("{}; await import('{}'); ", self.registration(), self.specifier(self.main_modules - 1)),
            _ => String::new(),
        };
        let value = self.observation();
        self.test(&before, &value);
    }

    fn test(&mut self, before: &str, value: &str) {
        let text = format!("test('observes', async () => {{ {before}assert.equal(String({value}), {EXPECTED}); }});");
        self.append([Line::new(text)]);
    }

    fn observation(&mut self) -> String {
        let symbol = self.rng.usize(..self.symbols.len());
        let reads: Vec<_> = self.symbols[symbol].kind.reads.iter().filter(|read| self.can_fill(read)).collect();
        let Some(template) = self.rng.choice(reads) else { return self.hole("r") };
        let name = match self.rng.u8(..10) {
            0 | 1 if self.global_share > 0 => return self.pick(&GLOBAL_READS).to_owned(),
            2 => self.imported_lazily(symbol),
            _ => self.reference(symbol),
        };
        self.fill(&template.replace("%v", "%n"), &name)
    }
}
