/** What narrows a list. It is kept in the address, so going back from a workspace finds the same list. */

import { useSignal } from "@preact/signals";
import { Search } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { Select } from "../../ui/controls";
import { Pager } from "./pager";

export function SearchField({ value, onInput }: { value: string; onInput(text: string): void }) {
  return (
    <label class="search">
      <Search />
      <input
        type="search"
        aria-label="Search"
        placeholder="Search"
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </label>
  );
}

export function useFilters() {
  const values = useSignal(Object.fromEntries(new URLSearchParams(location.search)));
  const query = new URLSearchParams(Object.entries(values.value).filter(([, value]) => value)).toString();
  const set = (name: string, value: string) => (values.value = { ...values.value, page: "", [name]: value });
  useEffect(() => history.replaceState(null, "", query ? `?${query}` : location.pathname), [query]);
  return {
    query: values.value.page ? `${query}&or_last` : query,
    values: values.value,
    clear: () => (values.value = {}),
    search: <SearchField value={values.value.search ?? ""} onInput={(text) => set("search", text)} />,
    choice: (
      name: string,
      title: string,
      options: [string, string][],
      none = `Any ${title.toLowerCase()}`,
    ) => (
      <Select
        key={name}
        name={title}
        value={values.value[name] ?? ""}
        options={[["", none], ...options]}
        onChange={(value) => set(name, value)}
      />
    ),
    pager: (count = 0) => (
      <Pager
        page={Number(values.value.page || 1)}
        count={count}
        onTurn={(page) => set("page", String(page))}
      />
    ),
  };
}
