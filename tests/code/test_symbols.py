import pytest

from relay.code.symbols import find
from relay.core.errors import RelayError

# Each has one line before the wanted definition that is marked "above", and one after it that is marked "below".
SOURCES = {
    "a.py": '''class Cart:
    above = 1
    @cached
    def total(
        self,
    ) -> int:
        text = """
flush left
"""
# A comment.
        return 1
    below = 2
class Order:
    def total(self): ...
''',
    "a.go": "// above\nfunc (c *Cart) total() int {\n\tif a {\n\t}\n\n\tb()\n}\n// below\nfunc (o O) total() {\n}",
    "a.ts": "class Cart {\n  // above\n  async total(a: A): Promise<B> {\n    return 1;\n  }\n  // below\n}",
    "b.ts": "class Cart {\n  // above\n  async total({\n    a,\n  }: A): B {\n    return 1;\n  }\n  // below\n}",
    "c.ts": "class Cart {\n  // above\n  private total = async (a: A) => {\n    return 1;\n  };\n  // below\n}",
    "Cart.tsx": "// above\nexport const total = ({\n  a,\n}: Props) => {\n  return 1;\n};\n// below",
    "A.java": "class Cart {\n  // above\n  @Override\n  public int total() {\n    return 1;\n  }\n  // below\n}",
    "A.cs": "class Cart\n{\n  // above\n  public int total()\n  {\n    return 1;\n  }\n  // below\n}",
    "a.rb": "class Cart\n  # above\n  def total\n    1\n  rescue A\n    2\n  end\n  # below\nend",
    "a.rs": "impl Cart {\n    // above\n    #[inline]\n    pub fn total(&self) {\n        1\n    }\n    // below\n}",
    "a.php": "class Cart\n{\n    // above\n    public function total()\n    {\n        1;\n    }\n    // below\n}",
    "a.kt": "class Cart {\n    // above\n    fun total() = 1\n    // below\n}",
    "a.cpp": "// above\nint Cart::total(int a)\n{\n  return 1;\n}\n// below",
}


@pytest.mark.parametrize("path", SOURCES)
def test_a_method_has_exactly_its_own_lines(path):
    lines = SOURCES[path].split("\n")
    [found] = find(path, lines, "Cart.total")
    assert "above" in lines[found.start - 2]
    assert "below" in lines[found.end]


async def test_a_symbol_is_read_in_a_file_or_found_in_any(repo, snapshot_of):
    repo.commit({"tests/a.py": "def total():\n    pass\n", "z.py": SOURCES["a.py"], ".env": "total = 1\n"})
    code = await snapshot_of(repo)
    found = [(each.path, each.name) for _, each in await code.definitions("total")]
    assert found == [("z.py", "Cart.total"), ("z.py", "Order.total"), ("tests/a.py", "total")]
    [cart] = await code.trees[0].symbol("z.py", "Cart")
    assert (cart.start, cart.end) == (1, 12)
    for path, name, advice in [
        ("z.py", "Cart.totl", "Nearest: Cart.total"),
        ("z.py", "a b", "Name one"),
        (".env", "total", "secrets"),
    ]:
        with pytest.raises(RelayError, match=advice):
            await code.trees[0].symbol(path, name)


@pytest.mark.parametrize("path", ["web", "web/a.js", "*.js", "web/**/*.js"])
async def test_a_diff_is_narrowed_by_file_folder_or_glob(repo, tree_of, path):
    sha = repo.commit({"web/a.js": "wanted\n", "api/a.py": "other\n", "web/.env": "hidden\n"})
    diff = await (await tree_of(repo)).diff(sha, path)
    assert ("+wanted" in diff, "other" in diff, "hidden" in diff) == (True, False, False)
